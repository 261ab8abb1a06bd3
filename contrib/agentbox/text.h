/* Strings. agentbox is short-lived, so nothing here is ever freed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "contrib/agentbox/list.h"
#include "filters/alloc.h"
#include "filters/buffer.h"

/* The pieces between any of the `separators`, without the empty ones. NULL gives none. */
struct list text_split(const char *text, const char *separators);
/* NULL equals only NULL. */
bool text_equal(const char *, const char *);
/* What follows `prefix`, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* What precedes the first of the `stops`, or all of the text. */
char *text_before(const char *text, const char *stops);
/* Matches an extended regular expression. */
bool text_matches(const char *text, const char *pattern);
/* One line that is safe for a terminal. */
char *text_printable(const char *text);

/* A short name for what no adversary picks. */
char *text_digest(const char *text);
