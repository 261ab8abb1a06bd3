#include "contrib/agentbox/commands.h"

#include <errno.h>
#include <string.h>

#include "contrib/agentbox/app.h"
#include "contrib/agentbox/engine.h"
#include "contrib/agentbox/file.h"
#include "contrib/agentbox/message.h"
#include "contrib/agentbox/path.h"

char *commands_load(const char *path, struct buffer *reason)
{
	const char *text = file_read(path), *end = NULL;

	if (!text) {
		buffer_format(reason, "cannot read %s: %s", path, strerror(errno));
		return NULL;
	}
	const cJSON *json = cJSON_ParseWithOpts(text, &end, true);
	if (cJSON_IsObject(JSON(json, "commands")))
		return alloc_format("%s\n%s\n", path, cJSON_Print(json));

	size_t line = 1;
	while (text < end)
		line += *text++ == '\n';
	if (json)
		buffer_format(reason, "%s has no \"commands\" object; see commands.json(5)", path);
	else
		buffer_format(reason, "%s:%zu: this is not valid JSON", path, line);
	return NULL;
}

static _Noreturn void refuse_unseen(const struct box *box, const cJSON *app, const char *folder)
{
	fail(EX_CONFIG,
	     "the container %s has no mount of %s, so its tools would run on other files; start it "
	     "with --volume '%s:/SOME/PATH'",
	     engine_name(app), folder,
	     box->config.volume ? box_part(box, "work") : box->repository.root);
}

const char *commands_folder_in_app(const struct box *box, const cJSON *app, const char *folder)
{
	const char *inside = app_path_inside(box, app, folder);

	if (!inside)
		refuse_unseen(box, app, folder);
	return inside;
}

/* An absolute cwd is the host's if it is in the repository, and otherwise the container's own. */
static const char *map_cwd(const struct box *box, const cJSON *app, const char *folder,
                           const char *cwd)
{
	const struct repository *repository = &box->repository;
	const char *on_host = path_absolute(folder, *cwd == '~' ? path_join(".", cwd) : cwd);

	if (*cwd != '/' || path_within(on_host, repository->root))
		return commands_folder_in_app(box, app, on_host);
	if (!path_within(on_host, repository->project))
		on_host = app_path_outside(box, app, on_host);
	/* It names the main worktree, but the agent is changing another. */
	if (path_within(on_host, repository->project) && !path_within(on_host, repository->root))
		return commands_folder_in_app(
		    box, app, path_move(on_host, repository->project, repository->root));
	return alloc_copy(cwd);
}

char *commands_for_app(const struct box *box, const cJSON *app, const char *loaded)
{
	const char *folder = path_parent(text_before(loaded, "\n"));
	cJSON *json = cJSON_Parse(strchr(loaded, '\n')), *entry;
	const cJSON *entries = JSON(json, "commands");

	if (!app_sees_worktree(box, app))
		refuse_unseen(box, app, box->repository.root);
	if (!path_within(folder, box->repository.root))
		folder = box->repository.root;
	cJSON_ArrayForEach(entry, entries) {
		const cJSON *cwd = JSON(entry, "cwd");

		/* What is malformed is left for cmdbridge to refuse. */
		if (!cJSON_IsObject(entry) || *entry->string == '_' ||
		    (cwd && !cJSON_IsString(cwd)))
			continue;
		const char *mapped = map_cwd(box, app, folder, json_text(cwd));
		cJSON_DeleteItemFromObjectCaseSensitive(entry, "cwd");
		cJSON_AddStringToObject(entry, "cwd", mapped);
	}
	return cJSON_Print(json);
}
