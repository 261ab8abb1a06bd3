/* A call's result. All that can fail is done in preparing it, before any of it is sent. */
#pragma once

#include "handler/call/call.h"
#include "handler/call/output.h"

struct result {
	struct view view;
	struct buffer error; /* if it has any text, that is the whole result */
	struct spool texts[STREAMS];
	bool is_prepared[STREAMS]; /* otherwise the stream is sent straight from the capture */
	bool names_run, is_truncated;
	int64_t age; /* as cache_age_ms */
};

/* What the run printed, through the call's pipe and within its budget. */
void result_prepare(struct result *, struct call *, struct capture *);
/* For a run that did not complete: why, and how its output ends. */
void result_describe_failure(const struct call *, struct capture *, struct buffer *text);
/* That text, and the run's id. */
void result_prepare_failure(struct result *, struct call *, struct capture *);
/* For when the output could not be kept after all. */
void result_withdraw_id(struct result *, struct call *, int cause);
void result_send(struct result *, struct call *);
void result_send_error(struct call *, const struct buffer *text);
void result_free(struct result *);
