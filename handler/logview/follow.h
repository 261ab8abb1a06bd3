/* Reading a log as it grows. */
#pragma once

#include "handler/logview/lines.h"

/*
 * Calls `visit` for each line that the file has or gains, across rotations; the file need not
 * exist yet. Returns once `visit` gives false or nobody reads standard output.
 */
void follow_log(const char *path, bool (*visit)(void *context, struct lines *), void *context);
