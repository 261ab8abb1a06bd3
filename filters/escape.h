/* Streams bytes out as the inside of a JSON string. Invalid UTF-8 becomes U+FFFD. */
#pragma once

#include "filters/buffer.h"
#include "filters/sink.h"

enum escape_depth {
	ESCAPE_ONCE = 1,
	ESCAPE_TWICE, /* for a string in JSON text that is itself inside a string */
};

struct escaper {
	struct sink sink;
	struct buffer *output;
	enum escape_depth depth;
	/* Stays true while cleaning would leave all of the input as it is. */
	bool input_is_clean;
	unsigned char held[4], held_length; /* a character cut by the end of a piece */
};

/* Returns the sink, which appends to `output`. The caller may drain `output` between writes. */
struct sink *escaper_start(struct escaper *, struct buffer *output, enum escape_depth);
void escaper_finish(struct escaper *);

/* Appends `text` as a JSON string, with its quotes; NULL gives null. */
void escape_string(struct buffer *output, const char *text);
/* Appends `text` with control characters and invalid bytes made visible, safe for a terminal. */
void escape_for_terminal(struct buffer *output, const char *text, size_t length);
