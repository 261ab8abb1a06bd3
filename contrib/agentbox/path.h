/* Names of files, and agentbox's own folders. */
#pragma once

#include <stdbool.h>

char *path_join(const char *folder, const char *name);
/* `path` made absolute against `folder`, with "~", "." and ".." worked out on the text alone. */
char *path_absolute(const char *folder, const char *path);
/* With symlinks resolved, as far as the path exists. */
char *path_resolve(const char *path);
char *path_parent(const char *path);
const char *path_name(const char *path);
/* If `path` is `folder` or lies in it, the rest: "" or "/...". Otherwise NULL. */
const char *path_within(const char *path, const char *folder);
bool path_overlaps(const char *, const char *);
/* `path`, which lies in `from`, as it would be in `to`. */
char *path_move(const char *path, const char *from, const char *to);

const char *path_current(void);
const char *path_home(void);
/* In agentbox's XDG folders. A `name` of "" gives the folder itself. */
char *path_config(const char *name);
char *path_state(const char *name);
char *path_cache(const char *name);
/* In the installed recipes, which are found from where the program is. */
char *path_data(const char *name);
