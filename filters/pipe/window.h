/* The last lines or bytes of a stream, for tail, head -n -N and grep -B. */
#pragma once

#include "filters/pipe/stage.h"

struct window {
	uint64_t size;
	bool counts_bytes;
	bool emits_overflow; /* what falls out is the stage's output; otherwise it is left out */

	struct buffer text;
	size_t start;    /* what is before it has fallen out */
	uint64_t filled; /* bytes, or newlines */
	bool has_overflowed;
};

/* Takes pieces cut anywhere. An unended line is kept beyond `size` until window_finish(). */
void window_add(struct window *, struct stage *, const char *data, size_t length);
void window_finish(struct window *, struct stage *);
void window_clear(struct window *);

static inline const char *window_data(struct window *window)
{
	return buffer_text(&window->text) + window->start;
}

static inline size_t window_length(const struct window *window)
{
	return window->text.length - window->start;
}
