/* Skips text in which no match can lie, by a vector scan for a few bytes that each match needs. */
#pragma once

#include "filters/lanes.h"
#include "filters/pattern/tree.h"

enum { PREFILTER_MAX_NEEDLES = 8, NEEDLE_PROBES = 3 };

/* Holds at a position if the byte `offset` further on, with `ignored` set, equals `value`. */
struct probe {
	lanes ignored, value; /* the same in every lane */
	int offset;
};

/* Every match has a position at which all the probes of some needle hold. */
struct prefilter {
	struct probe needles[PREFILTER_MAX_NEEDLES][NEEDLE_PROBES];
	int needle_count;
	bool non_ascii; /* or else it has a byte beyond ASCII */
	float rate;     /* expected stops for each byte */
};

/* Picks the bytes that are rarest in `sample`. False if no scan would pay. */
bool prefilter_plan(struct prefilter *, const struct tree *, const char *sample, size_t length);
/* The first offset from `at` that is not ruled out. The last few bytes never are. */
size_t prefilter_skip(const struct prefilter *, const char *text, size_t at, size_t length);
