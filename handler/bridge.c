#include "handler/bridge.h"

#include <errno.h>
#include <time.h>

#include "handler/audit/logfile.h"
#include "handler/call/recover.h"
#include "handler/mcp/tools.h"
#include "handler/state/cache.h"
#include "handler/state/token.h"

bool bridge_load_token(struct bridge *bridge, struct buffer *error)
{
	if (!bridge->token && bridge->settings->needs_token)
		bridge->token = token_load(bridge->settings, true, error);
	return bridge->token || !bridge->settings->needs_token;
}

bool bridge_refresh(struct bridge *bridge, struct buffer *error)
{
	const struct settings *settings = bridge->settings;

	return state_refresh(&bridge->state, settings->state_dir, error) &&
	       snapshot_refresh(&bridge->snapshot, &bridge->state, settings->commands_file, error);
}

bool bridge_reload(struct bridge *bridge, struct buffer *error)
{
	return snapshot_take(&bridge->snapshot, bridge->settings->commands_file, error) &&
	       state_refresh(&bridge->state, bridge->settings->state_dir, error) &&
	       snapshot_save(&bridge->snapshot, &bridge->state, error);
}

bool bridge_start(struct bridge *bridge, struct buffer *error)
{
	const char *path = bridge->settings->log_path;
	struct logfile log;

	if (!bridge_reload(bridge, error))
		return false;
	if (!logfile_open(&log, path, &bridge->state))
		return buffer_fail(error,
		                   "cannot open the audit log %s: %s. Mend that, or set "
		                   "BRIDGE_LOG_DIR to another folder",
		                   path, strerror(errno));
	logfile_close(&log);
	bridge_tidy(bridge);
	bridge_tools(bridge);
	tzset(); /* or each handler's first timestamp would read the zone file */
	return true;
}

const struct buffer *bridge_tools(struct bridge *bridge)
{
	if (!bridge->snapshot.tools.length)
		tools_describe(bridge->snapshot.commands, &bridge->snapshot.tools);
	return &bridge->snapshot.tools;
}

void bridge_describe(const struct bridge *bridge, struct buffer *line)
{
	const struct commands *commands = bridge->snapshot.commands;

	buffer_format(line, "Loaded %zu commands", commands->count);
	for (size_t i = 0; i < commands->count; i++)
		buffer_format(line, "%c %s (timeout: %.10gs)", i ? ',' : ':',
		              commands->entries[i].name, commands->entries[i].timeout);
}

bool bridge_describe_edit(const struct bridge *bridge, struct buffer *line)
{
	if (!snapshot_differs_from_file(&bridge->snapshot))
		return false;
	buffer_format(line,
	              "%s differs from the configuration in force. Review it, then run "
	              "`cmdbridge reload`.",
	              snapshot_path(&bridge->snapshot));
	return true;
}

void bridge_tidy(struct bridge *bridge)
{
	if (!bridge->state.table)
		return;
	recover_calls(&bridge->state, bridge->settings->log_path);
	if (bridge->snapshot.commands)
		cache_trim(&bridge->state, bridge->snapshot.commands);
}
