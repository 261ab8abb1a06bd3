/* How the entries of commands.json are described to a model. */
#pragma once

#include "config/commands.h"

/* Appends the JSON array that tools/list answers with. */
void tools_describe(const struct commands *, struct buffer *json);
