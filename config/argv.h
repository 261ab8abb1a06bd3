/* Builds an invocation's argv from an entry and a call. Each false comes with the refusal. */
#pragma once

#include "config/policy.h"

/* Starts the argv with "command", its placeholders filled. Needs the invocation's cwd. */
bool argv_fill(const struct command *, const cJSON *arguments, struct invocation *,
               struct buffer *refusal);
/* Appends the caller's `args`. */
bool argv_extend(const struct command *, const cJSON *args, struct invocation *,
                 struct buffer *refusal);
