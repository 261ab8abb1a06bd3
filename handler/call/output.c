#include "handler/call/output.h"

#include <ctype.h>

#include "filters/clean.h"

/* Where the last `lines` lines start, with two to spare: cleaning may empty an unfinished one. */
static uint64_t start_of_last(const struct spool *spool, uint64_t lines)
{
	const char *text = spool_data(spool), *newline = text + spool->size;

	if (lines >= spool->size)
		return 0;
	for (uint64_t found = 0; found < lines + 2; found++)
		if (!(newline = memrchr(text, '\n', newline - text)))
			return 0;
	return newline + 1 - text;
}

/* Each line takes its place when its end arrives, so that none is split. */
static void feed_merged(const struct capture *capture, uint64_t sent[STREAMS], struct sink *sink)
{
	uint64_t seen[STREAMS] = {sent[STREAM_OUT], sent[STREAM_ERR]}, end;
	size_t change = 0;

	for (; capture_change(capture, change, &end); change++) {
		enum stream stream = change % STREAMS;
		const struct spool *spool = &capture->streams[stream];

		if (end > spool->size)
			end = spool->size;
		if (end <= seen[stream])
			continue;
		const char *text = spool_data(spool);
		const char *newline = memrchr(text + seen[stream], '\n', end - seen[stream]);
		uint64_t whole = newline ? (uint64_t)(newline + 1 - text) : sent[stream];
		if (!spool_feed(spool, sent[stream], whole, sink))
			return;
		sent[stream] = whole;
		seen[stream] = end;
	}

	/* The last stream's whole lines, then what each left unfinished, the earlier first. */
	const struct spool *last = &capture->streams[change % STREAMS];
	const struct spool *other = &capture->streams[(change + 1) % STREAMS];
	uint64_t start = sent[change % STREAMS];
	const char *newline = memrchr(spool_data(last) + start, '\n', last->size - start);
	uint64_t whole = newline ? (uint64_t)(newline + 1 - spool_data(last)) : start;
	if (spool_feed(last, start, whole, sink) &&
	    spool_feed(other, sent[(change + 1) % STREAMS], other->size, sink))
		spool_feed(last, whole, last->size, sink);
}

static void feed(struct view *view, enum stream stream, bool merge, uint64_t lines,
                 struct sink *sink)
{
	const struct capture *capture = view->capture;
	uint64_t starts[STREAMS] = {0};
	bool is_clean = true;

	for (enum stream each = 0; each < STREAMS; each++) {
		if (each != stream && !merge)
			continue;
		starts[each] = start_of_last(&capture->streams[each], lines);
		view->left_out |= starts[each] > 0;
		is_clean &= capture->run.is_clean[each];
	}

	struct cleaner *cleaner = view->is_raw || is_clean ? NULL : cleaner_new(sink);
	if (cleaner)
		sink = cleaner_sink(cleaner);
	if (merge)
		feed_merged(capture, starts, sink);
	else
		spool_feed(&capture->streams[stream], starts[stream], capture->streams[stream].size,
		           sink);
	if (cleaner)
		cleaner_finish(cleaner);
}

struct view output_view(const struct capture *capture, struct pipe *pipe, bool is_raw)
{
	bool drops = pipe && pipe_stderr(pipe) == PIPE_STDERR_DROPPED;

	return (struct view){capture, pipe, is_raw, drops && capture->streams[STREAM_ERR].size};
}

bool output_write(struct view *view, enum stream stream, struct sink *sink, struct buffer *error)
{
	struct pipe *pipe = view->pipe;
	enum pipe_stderr route = pipe ? pipe_stderr(pipe) : PIPE_STDERR_APART;
	bool merge = route == PIPE_STDERR_MERGED;

	if (stream == STREAM_ERR && route != PIPE_STDERR_APART)
		return true;
	if (stream == STREAM_ERR || !pipe || !pipe_has_stages(pipe)) {
		feed(view, stream, merge, UINT64_MAX, sink);
		return true;
	}
	feed(view, stream, merge, pipe_needs_last_lines(pipe), pipe_start(pipe, sink));
	if (!pipe_finish(pipe, error))
		return false;
	view->left_out |= pipe_left_out(pipe);
	return true;
}

void output_latest_line(const struct capture *capture, struct buffer *line)
{
	enum { LOOK_BACK = 2048, SHOWN = 200 };
	const struct spool *spool = &capture->streams[capture->latest];
	struct buffer text = {0};
	struct cleaner *cleaner = cleaner_new(buffer_sink(&text));

	spool_feed(spool, spool->size > LOOK_BACK ? spool->size - LOOK_BACK : 0, spool->size,
	           cleaner_sink(cleaner));
	cleaner_finish(cleaner);

	const char *first = buffer_text(&text), *end = first + text.length;
	while (end > first && isspace((unsigned char)end[-1]))
		end--;
	const char *start = end;
	while (start > first && start[-1] != '\n' && start[-1] != '\0' && end - start < SHOWN)
		start--;
	while (start < end && (*start & 0xc0) == 0x80)
		start++;
	buffer_append(line, start, end - start);
	buffer_free(&text);
}
