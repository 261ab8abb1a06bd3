/*
 * A handler that is forked before its connection comes. The fork and the page faults after it are
 * half of a small request's cost, and between the calls of a burst there is time for both.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts one, which will run `handle` on the connection that it is given. */
void standby_start(void (*handle)(int connection));
/* False if none is waiting. */
bool standby_give(int connection);
/* When to dismiss it, so that an idle bridge is one process; NEVER if none is waiting. */
int64_t standby_deadline(void);
/* Lets it go. The listener's other children call this too, as they must not keep it waiting. */
void standby_dismiss(void);
