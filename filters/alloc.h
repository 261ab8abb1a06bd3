/* Allocation for short-lived processes: each call succeeds or ends the process. */
#pragma once

#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed room for `count` items. */
void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
/* Resizes `items`, which may be NULL. New room is not zeroed. */
void *alloc_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *alloc_copy(const char *text) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
