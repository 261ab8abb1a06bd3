#include "handler/init/script.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "config/json.h"
#include "filters/alloc.h"
#include "handler/diagnostic.h"

static const char *const *const usual_names[ROLES] = {
    [ROLE_TEST] = WORDS("test", "tests", "test:unit", "check"),
    [ROLE_LINT] = WORDS("lint"),
    [ROLE_TYPECHECK] =
        WORDS("typecheck", "type-check", "check-types", "check:types", "tsc", "mypy"),
    [ROLE_FORMAT_CHECK] = WORDS("format:check", "format-check", "check-format", "fmt:check",
                                "fmt-check", "prettier:check"),
    [ROLE_FORMAT] = WORDS("format", "fmt"),
    [ROLE_BUILD] = WORDS("build", "all"),
};

static const char *const shipping_words[] = {
    "deploy",     "publish",    "upload",   "push",          "semantic-release", "release-it",
    "goreleaser", "gh release", "gh-pages", "kubectl apply", "helm upgrade",     "terraform apply",
    "s3 sync",    "s3 cp",      "scp",      "ssh",           "vercel",
};

static const char *const endless_options[] = {"--watch", "--watchAll", "nodemon"};

/* Follows the names of other scripts, with the pre and post scripts that npm adds. */
struct trail {
	const cJSON *scripts;
	cJSON *seen;
};

static const char *objection_to_script(struct trail, const char *name);

static const char *objection_to_word(struct trail trail, const char *word)
{
	const char *objection = NULL;

	for (size_t i = 0; i < COUNT(endless_options); i++)
		if (strcmp(word, endless_options[i]) == 0)
			return endless_options[i];
	word += strncmp(word, "npm:", 4) == 0 ? 4 : 0; /* concurrently's shorthand */
	bool is_glob = *word != '*' && strchr(word, '*');
	for (const cJSON *script = trail.scripts->child; script && !objection;
	     script = script->next)
		if (is_glob ? fnmatch(word, script->string, 0) == 0
		            : strcmp(word, script->string) == 0)
			objection = objection_to_script(trail, script->string);
	return objection;
}

static const char *objection_to_text(struct trail trail, const char *text)
{
	const char *objection = NULL;

	for (size_t i = 0; i < COUNT(shipping_words); i++)
		if (has_word(text, shipping_words[i]))
			return shipping_words[i];
	char *words = alloc_copy(text), *rest = words;
	for (char *word; !objection && (word = strsep(&rest, " \t\r\n;&|(){}\"'"));)
		objection = *word ? objection_to_word(trail, word) : NULL;
	free(words);
	return objection;
}

static const char *objection_to_script(struct trail trail, const char *name)
{
	static const char *const prefixes[] = {"", "pre", "post"};
	const char *objection = NULL;

	if (json_member(trail.seen, name))
		return NULL;
	cJSON_AddTrueToObject(trail.seen, name);
	for (size_t i = 0; i < COUNT(prefixes) && !objection; i++) {
		char *full_name = alloc_format("%s%s", prefixes[i], name);
		const char *text = json_member_text(trail.scripts, full_name);

		objection = text ? objection_to_text(trail, text) : NULL;
		free(full_name);
	}
	return objection;
}

const char *script_choose(const cJSON *runnable, const cJSON *scripts, enum role role,
                          const struct folder *folder)
{
	for (const char *const *name = usual_names[role]; *name; name++) {
		const char *text = json_member_text(scripts, *name);

		/* `npm init` writes a test script that only complains. */
		if (!text || !json_member(runnable, *name) || strstr(text, "no test specified"))
			continue;
		struct trail trail = {scripts, cJSON_CreateObject()};
		const char *objection = objection_to_script(trail, *name);
		cJSON_Delete(trail.seen);
		if (!objection)
			return *name;
		diagnose("left out '%s' in %s/: it leads to '%s', so it may publish or never end",
		         *name, folder->path, objection);
	}
	return NULL;
}
