/* Make: targets with the usual names. They take no arguments, which could name any other target. */
#include <stdlib.h>
#include <string.h>

#include "config/json.h"
#include "filters/alloc.h"
#include "handler/init/script.h"
#include "handler/init/survey.h"

#define MAKEFILES "GNUmakefile makefile Makefile"

/* Adds `text` to each of `names`, since a target may have several rules. */
static void extend(cJSON *scripts, const char *names, const char *text)
{
	char *copy = alloc_copy(names), *rest = copy;

	for (char *name; (name = strsep(&rest, " \t"));) {
		if (!*name || *name == '.')
			continue;
		const char *before = json_member_text(scripts, name);
		char *joined = alloc_format("%s\n%s", before ? before : "", text);

		cJSON_DeleteItemFromObjectCaseSensitive(scripts, name);
		cJSON_AddStringToObject(scripts, name, joined);
		free(joined);
	}
	free(copy);
}

static void join_continued_lines(char *text)
{
	for (char *at = text; (at = strchr(at, '\\')); at++) {
		size_t length = at[1] == '\n' ? 2 : strncmp(at, "\\\r\n", 3) == 0 ? 3 : 0;

		memset(at, ' ', length);
	}
}

/* Each target's prerequisites and recipe go in `scripts`, as does each variable's value. */
static void read_rules(char *text, cJSON *scripts, cJSON *targets)
{
	const char *names = "";

	join_continued_lines(text);
	for (char *line; (line = strsep(&text, "\n"));) {
		if (*line == '\t') {
			extend(scripts, names, line);
			continue;
		}
		line[strcspn(line, "#")] = '\0';
		char *separator = line + strcspn(line, ":=");
		if (!*separator)
			continue;
		const char *value = separator + strspn(separator, ":");
		bool is_rule = *value != '=';
		*separator = '\0';
		line[strcspn(line, "?+")] = '\0';
		names = is_rule ? line : "";
		extend(scripts, line, is_rule ? value : value + 1);
		if (is_rule)
			extend(targets, line, "");
	}
}

void detect_make(struct plan *plan, struct folder *folder)
{
	char *text = folder_has(folder, "CMakeCache.txt") ? NULL : folder_read(folder, MAKEFILES);

	if (!text)
		return;
	cJSON *scripts = cJSON_CreateObject(), *targets = cJSON_CreateObject();
	bool is_recursive = folder_nearest(folder->parent, MAKEFILES);

	read_rules(text, scripts, targets);
	for (enum role role = 0; role < ROLES; role++) {
		const char *name = is_recursive && role == ROLE_BUILD
		                       ? NULL
		                       : script_choose(targets, scripts, role, folder);

		if (name)
			plan_add(plan, folder, (struct tool){role, .words = WORDS("make", name)});
	}
	cJSON_Delete(scripts);
	cJSON_Delete(targets);
	free(text);
}
