/* The life of a handler: one HTTP request, one reply. */
#pragma once

#include "handler/bridge.h"
#include "handler/http/connection.h"

/* `admit` is asked once the caller has shown the token, and may say that there is no room. */
void exchange_run(struct bridge *, struct connection *, bool (*admit)(void));
/* Says that there is no room, without reading or waiting: for a listener that cannot fork. */
void exchange_turn_away(struct connection *);
