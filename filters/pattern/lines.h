/* Finds the matching lines of a block: by the prefilter where they are few, or else in tracks. */
#pragma once

#include "filters/pattern/dfa.h"
#include "filters/pattern/prefilter.h"

struct line_finder {
	struct tree *tree;
	struct dfa *dfa; /* of kind DFA_LINES */
	struct prefilter prefilter;
	bool use_prefilter;
	size_t searched, next_plan; /* in bytes */
	uint8_t *tile;
	struct pattern_span *spans; /* the result */
	size_t count, capacity;
};

/* The result holds only if the automaton still has credit afterwards. */
void lines_find(struct line_finder *, const char *block, size_t length);
void lines_free(struct line_finder *);
