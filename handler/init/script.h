/* A project's own named scripts: those of package.json, or the targets of a Makefile. */
#pragma once

#include <cjson/cJSON.h>

#include "handler/init/plan.h"

/*
 * The name in `runnable` that fills `role`, or NULL. `scripts` is an object of names and their
 * text. One that deploys, publishes or never ends, itself or through those that it names, is passed
 * over with a note.
 */
const char *script_choose(const cJSON *runnable, const cJSON *scripts, enum role,
                          const struct folder *);
