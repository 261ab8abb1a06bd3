#include "filters/pattern/lines.h"

#include <stdlib.h>

#include "filters/alloc.h"
#include "filters/lanes.h"

enum {
	TRACKS = 8,
	TRACK_SIZE = 4096 + 64, /* tracks a whole page apart would share a cache set */
	TILE_SIZE = TRACKS * TRACK_SIZE,
	SAMPLE_SIZE = 4096,
};

static void add_line(struct line_finder *finder, size_t start, size_t end, bool matches)
{
	if (finder->count == finder->capacity) {
		finder->capacity = 2 * finder->capacity + 64;
		finder->spans =
		    alloc_resize(finder->spans, finder->capacity, sizeof(*finder->spans));
	}
	finder->spans[finder->count] = (struct pattern_span){start, end};
	finder->count += matches;
}

/* Decides one line by itself, and builds the states that it needs. */
static bool line_matches(struct line_finder *finder, const char *line, const char *end)
{
	struct dfa *dfa = finder->dfa;
	uint32_t state = DFA_LINE_MISSED;

	while (line < end && state != DFA_SETTLED)
		state = dfa_step(dfa, state,
		                 (uint8_t)*line < 0x80
		                     ? (uint8_t)*line++
		                     : alphabet_read(&finder->tree->alphabet, &line, end));
	uint32_t verdict = dfa_step(dfa, state, '\n');

	return (verdict == DFA_LINE_UNKNOWN ? dfa_build(dfa, state, '\n') : verdict) ==
	       DFA_LINE_MATCHED;
}

/*
 * Replaces each symbol with the low byte of the state after it, so each newline with its line's
 * verdict. One automaton waits for every load; several, each on a part of the tile, keep the
 * processor busy. The loop has no branch: a line that began in another track, or that needs a
 * state not yet built, just comes out as unknown.
 */
static void run_tracks(const uint32_t *table, uint8_t *tile, size_t length)
{
	size_t states[TRACKS] = {DFA_UNKNOWN};

	for (uint8_t *at = tile; at < tile + length; at++) {
#pragma GCC unroll 8
		for (int track = 0; track < TRACKS; track++) {
			states[track] = table[states[track] + at[track * TRACK_SIZE]];
			at[track * TRACK_SIZE] = (uint8_t)states[track];
		}
	}
}

static lanes is_newline(lanes bytes)
{
	return (lanes)(bytes == '\n');
}

/* Bit N says whether byte N is a newline, for up to STRIDE bytes. */
static uint64_t find_newlines(const char *text, size_t length)
{
	if (length >= STRIDE)
		return stride_bits(text, is_newline);
	char padded[STRIDE] = {0};

	return stride_bits(memcpy(padded, text, length), is_newline);
}

/* Decides the lines that end in the `size` bytes from `at`. The first starts at `*start`. */
static void search_tile(struct line_finder *finder, const char *block, size_t at, size_t size,
                        size_t *start)
{
	size_t track_size = (size + TRACKS * STRIDE - 1) / (TRACKS * STRIDE) * STRIDE;

	/* A character cut by a track's edge is in a line that the tracks leave unknown anyway. */
	for (size_t track = 0, done = 0; done < size; track++, done += track_size)
		alphabet_translate(&finder->tree->alphabet, block + at + done,
		                   size - done < track_size ? size - done : track_size,
		                   finder->tile + track * TRACK_SIZE);
	run_tracks(finder->dfa->table, finder->tile, track_size);
	for (size_t track = 0, done = 0; done < size; track++) {
		const uint8_t *verdicts = finder->tile + track * TRACK_SIZE;

		for (size_t i = 0; i < track_size && done < size; i += STRIDE, done += STRIDE) {
			uint64_t bits = find_newlines(block + at + done, size - done);

			for (; bits; bits &= bits - 1) {
				size_t end = at + done + __builtin_ctzll(bits);
				uint8_t verdict = verdicts[i + __builtin_ctzll(bits)];

				add_line(finder, *start, end,
				         verdict == (uint8_t)DFA_LINE_UNKNOWN
				             ? line_matches(finder, block + *start, block + end)
				             : verdict == (uint8_t)DFA_LINE_MATCHED);
				*start = end + 1;
			}
		}
	}
}

static void search_densely(struct line_finder *finder, const char *block, size_t start,
                           size_t length)
{
	if (!finder->tile)
		finder->tile = alloc_zeroed(TILE_SIZE, 1);
	for (size_t at = start; at < length; at += TILE_SIZE)
		search_tile(finder, block, at, length - at < TILE_SIZE ? length - at : TILE_SIZE,
		            &start);
}

/* Decides the line that holds `at`, given that one starts at `start`. Returns the next start. */
static size_t search_line(struct line_finder *finder, const char *block, size_t start, size_t at,
                          size_t length, size_t *read)
{
	const char *before = memrchr(block + start, '\n', at - start);
	const char *line = before ? before + 1 : block + start;
	const char *end = memchr(block + at, '\n', length - at);

	if (!end)
		return length;
	add_line(finder, line - block, end - block, line_matches(finder, line, end));
	*read += end - line + STRIDE / 2;
	return end + 1 - block;
}

/* Returns where it gave up, because the prefilter stops too often. */
static size_t search_sparsely(struct line_finder *finder, const char *block, size_t length)
{
	size_t start = 0, read = 0;

	while (start < length && read <= start / 6 + SAMPLE_SIZE / 4) {
		size_t at = finder->use_prefilter
		                ? prefilter_skip(&finder->prefilter, block, start, length)
		                : start;

		start = search_line(finder, block, start, at, length, &read);
	}
	return start;
}

void lines_find(struct line_finder *finder, const char *block, size_t length)
{
	finder->count = 0;
	/* Text changes as it goes on, so the plan is made again each time the total has doubled. */
	if (length >= SAMPLE_SIZE && finder->searched >= finder->next_plan) {
		finder->use_prefilter =
		    prefilter_plan(&finder->prefilter, finder->tree, block, SAMPLE_SIZE);
		finder->next_plan = 2 * finder->searched + TILE_SIZE;
	}
	size_t done = search_sparsely(finder, block, length);

	if (done < length)
		search_densely(finder, block, done, length);
	finder->searched += length;
}

void lines_free(struct line_finder *finder)
{
	free(finder->tile);
	free(finder->spans);
}
