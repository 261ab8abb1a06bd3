/* Strings and lists of them. agentbox is short-lived, so nothing here is ever freed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "filters/alloc.h"
#include "filters/buffer.h"

/* A zeroed list is empty. `items` ends with NULL, so a list that is not empty can be an argv. */
struct list {
	const char **items;
	size_t count;
};

#define LIST(...) list_of((const char *[]){__VA_ARGS__, NULL})
#define LIST_ADD(list, ...) list_extend(list, LIST(__VA_ARGS__))
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here */
#define LIST_EACH(item, list)                                                                      \
	for (const char **item##_at = (list).items, *item; item##_at && (item = *item##_at);       \
	     item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct list list_of(const char *const *items);
void list_add(struct list *, const char *item);
void list_add_once(struct list *, const char *item);
void list_extend(struct list *, struct list more);
void list_remove(struct list *, const char *item);
bool list_has(struct list, const char *item);
void list_sort(struct list *);
/* How many items in a row, from `index` on, are equal. */
size_t list_repeats(struct list, size_t index);
char *list_join(struct list, const char *separator);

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

/* Short names for things that no adversary picks. Start with TEXT_HASH_START. */
#define TEXT_HASH_START UINT64_C(0xcbf29ce484222325)
uint64_t text_hash(uint64_t hash, const char *data, size_t length);
char *text_digest(const char *text);
