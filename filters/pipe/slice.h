/* cat, head and tail. */
#pragma once

#include "filters/pipe/stage.h"

/* As pipe_needs_last_lines(), for a stage of any kind. */
uint64_t slice_needs_last_lines(const struct stage *);
