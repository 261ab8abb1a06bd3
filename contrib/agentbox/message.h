/* What agentbox tells the user: one line on standard error, safe for a terminal. */
#pragma once

#include <stdbool.h>
#include <sysexits.h>

void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Asks for a yes. Without a terminal the answer is no. */
bool confirm(const char *format, ...) __attribute__((format(printf, 1, 2)));
