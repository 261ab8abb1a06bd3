/* TOOL [--pipe PIPE] [--param NAME=VALUE]... [--cwd DIR] [-- ARG...], for `call` and `check`. */
#pragma once

#include <cjson/cJSON.h>

/*
 * Takes a subcommand's argv, and returns the "arguments" object of a tools/call, which prints as
 * strict JSON. Params are strings, which the policy takes for every type. Exits on wrong usage.
 */
cJSON *tool_arguments_parse(int argc, char **argv, const char **tool);
