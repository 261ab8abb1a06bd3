/* Names that cannot be guessed, and a hash for those that need only differ. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UUID_SIZE = 37 };

void random_hex(char *text, size_t digits);
/* Version 4, in lower case. */
void random_uuid(char text[UUID_SIZE]);
bool random_is_uuid(const char text[UUID_SIZE]);
/* FNV-1a. Pass an earlier result as `seed` to go on from it, or else 0. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t length);
