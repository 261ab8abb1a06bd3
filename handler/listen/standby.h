/*
 * A handler that is forked before its connection comes. The fork and the page faults after it are
 * half of a small request's cost, and between the calls of a burst there is time for both.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

/* Handlers run `handle` on their connection. `is_trusted` is as for pool_fork(). */
void standby_configure(void (*handle)(int connection), bool is_trusted);
/* Gives a copy of the connection to the standby, or else to a new handler. False with errno set. */
bool standby_hand_over(int connection, size_t *place);
/* The listener's wait, as signals_poll(). A standby is kept for a second after a connection. */
int standby_poll(struct pollfd *, nfds_t count);
/* Lets it go. The listener's other children call this too, as they must not keep it waiting. */
void standby_dismiss(void);
