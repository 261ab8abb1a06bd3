/* Keeps a path inside a folder. */
#pragma once

#include "filters/buffer.h"

/* Whether `path` is `folder` or lies in it, by their text. Both are absolute. */
bool path_is_under(const char *path, const char *folder);
/* Whether a component is "..". */
bool path_goes_up(const char *path);
/*
 * The absolute form of `path`, which starts from `folder` and must stay under it once symlinks are
 * resolved. Its end need not exist. NULL if it is refused; otherwise the caller frees it.
 */
char *path_resolve_under(const char *folder, const char *path, struct buffer *why);
