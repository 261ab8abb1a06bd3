/*
 * A run's raw output. runs/ID.out and ID.err hold the streams. ID.run holds the struct run and
 * then, for each change of stream, the size that the stream before it had reached.
 *
 * A capture starts in memory, because making three files costs a tenth of a trivial call.
 */
#pragma once

#include "filters/budget.h"
#include "handler/state/spool.h"
#include "handler/state/state.h"

/* Functions that fail set errno. */
struct capture {
	const struct state *state;
	struct run run;
	struct spool streams[STREAMS], order;
	enum stream latest;
	bool is_stored;
	bool is_spoiled; /* some output could not be stored, most likely for lack of space */
};

void capture_start(struct capture *, const struct state *, const char *command);
bool capture_append(struct capture *, enum stream, const char *data, size_t length);
uint64_t capture_size(const struct capture *);
/* Moves the capture to its files, where other handlers can read it, if it is not there yet. */
bool capture_store(struct capture *);
/* Gives up the output, and the space that it takes. */
void capture_empty(struct capture *);
/* Writes `run` again, if the capture is stored. */
bool capture_update(struct capture *);

/* A stored capture, as far as it has been written. ENOENT if there is none, EBADMSG if damaged. */
bool capture_open(struct capture *, const struct state *, const char *id);
/* Readies the spools for reading. */
bool capture_map(struct capture *);
/* The size that a stream had at the `index`th change, which alternates from STREAM_OUT. */
bool capture_change(const struct capture *, size_t index, uint64_t *size);
void capture_close(struct capture *);

void capture_remove(const struct state *, const char *id);
/* Describes the capture whose .run file is called `name`. False for any other name. */
bool capture_measure(const struct state *, const char *name, struct cache_entry *);
