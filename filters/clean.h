/*
 * Makes output read as a terminal would show it: escape sequences go, a redrawn line keeps its last
 * state, invalid bytes become U+FFFD. No state crosses a newline, so cleaning may start at any
 * line.
 */
#pragma once

#include "filters/sink.h"

struct cleaner;

/* Clean stretches of the input reach `output` uncopied. */
struct cleaner *cleaner_new(struct sink *output);
struct sink *cleaner_sink(struct cleaner *);
/* Writes what was held back, and frees the cleaner. */
void cleaner_finish(struct cleaner *);
