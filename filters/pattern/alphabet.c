#include "filters/pattern/alphabet.h"

#include <stdlib.h>
#include <string.h>

#include "filters/alloc.h"
#include "filters/pattern/stride.h"
#include "filters/utf8.h"
#include "unicode_tables.h"

enum { FIRST_NAMED = SYMBOL_FIRST_KIND + UNICODE_KINDS, RECENT = 8192 };
_Static_assert(FIRST_NAMED + ALPHABET_MAX_NAMED <= SYMBOL_EDGE, "a symbol is one byte");

void set_invert(struct symbol_set *set)
{
	struct symbol_set no_character = {0};

	set_add(&no_character, SYMBOL_FILLER);
	set_add(&no_character, SYMBOL_INVALID);
	set_add(&no_character, SYMBOL_EDGE);
	for (size_t i = 0; i < COUNT(set->words); i++)
		set->words[i] = ~(set->words[i] | no_character.words[i]);
}

/* The last row that starts at or before `code`, or else the first. */
static const uint32_t *find_row(const uint32_t (*rows)[2], size_t count, uint32_t code)
{
	for (; count > 1; count -= count / 2)
		if (rows[count / 2][0] <= code)
			rows += count / 2;
	return *rows;
}

static unsigned kind_of(uint32_t code)
{
	return find_row(unicode_kinds, COUNT(unicode_kinds), code)[1];
}

/* To GNU, two characters differ only in case if they have the same capital. */
static uint32_t fold(const struct alphabet *alphabet, uint32_t code)
{
	if (!alphabet->ignore_case)
		return code;
	const uint32_t *row = find_row(unicode_capitals, COUNT(unicode_capitals), code);

	return row[0] == code ? row[1] : code;
}

static unsigned symbol_of(const struct alphabet *alphabet, uint32_t code)
{
	code = fold(alphabet, code);
	if (code < 0x80)
		return code;
	for (size_t i = 0; i < alphabet->named_count; i++)
		if (alphabet->named[i] == code)
			return FIRST_NAMED + i;
	return SYMBOL_FIRST_KIND + kind_of(code);
}

bool alphabet_init(struct alphabet *alphabet, const char *source, size_t length, bool ignore_case)
{
	*alphabet = (struct alphabet){.ignore_case = ignore_case};
	for (size_t at = 0; at < length; at++) {
		int32_t code = utf8_decode(source + at, length - at).code;

		if (code < 0x80)
			continue;
		unsigned symbol = symbol_of(alphabet, code);

		if (symbol < SYMBOL_FIRST_KIND || symbol >= FIRST_NAMED)
			continue;
		if (alphabet->named_count == ALPHABET_MAX_NAMED)
			return false;
		alphabet->named[alphabet->named_count++] = fold(alphabet, code);
	}
	alphabet_add_class(alphabet, &alphabet->word, "alnum", strlen("alnum"));
	set_add(&alphabet->word, '_');
	return true;
}

struct reading alphabet_decode(struct alphabet *alphabet, const char *text, size_t length)
{
	struct utf8_character character = utf8_decode(text, length);
	uint32_t code = character.code;

	if (character.code < 0)
		return (struct reading){SYMBOL_INVALID, 1};
	if (!alphabet->recent)
		alphabet->recent = alloc_zeroed(RECENT, sizeof(*alphabet->recent));
	uint32_t *recent = &alphabet->recent[code % RECENT];

	if (*recent >> 8 != code)
		*recent = code << 8 | symbol_of(alphabet, code);
	return (struct reading){*recent & 0xff, character.length};
}

static const struct unicode_class *find_class(const char *name, size_t length)
{
	for (size_t i = 0; i < COUNT(unicode_classes); i++)
		if (strlen(unicode_classes[i].name) == length &&
		    memcmp(unicode_classes[i].name, name, length) == 0)
			return &unicode_classes[i];
	return NULL;
}

bool alphabet_add_class(const struct alphabet *alphabet, struct symbol_set *set, const char *name,
                        size_t length)
{
	const struct unicode_class *class = find_class(name, length);

	if (!class)
		return false;
	if (alphabet->ignore_case &&
	    (strcmp(class->name, "upper") == 0 || strcmp(class->name, "lower") == 0))
		return alphabet_add_class(alphabet, set, "alpha", strlen("alpha"));
	set->words[0] |= class->ascii[0];
	set->words[1] |= class->ascii[1];
	for (unsigned kind = 0; kind < UNICODE_KINDS; kind++)
		if (class->kinds >> kind & 1)
			set_add(set, SYMBOL_FIRST_KIND + kind);
	for (size_t i = 0; i < alphabet->named_count; i++)
		if (class->kinds >> kind_of(alphabet->named[i]) & 1)
			set_add(set, FIRST_NAMED + i);
	return true;
}

static lanes unchanged(lanes bytes)
{
	return bytes;
}

/* Translates a first character that is not ASCII, and returns its length. */
static unsigned translate_one(struct alphabet *alphabet, const char *text, size_t length,
                              uint8_t *symbols)
{
	struct reading reading = alphabet_decode(alphabet, text, length);

	symbols[0] = reading.symbol;
	for (unsigned i = 1; i < reading.length; i++)
		symbols[i] = SYMBOL_FILLER;
	return reading.length;
}

void alphabet_translate(struct alphabet *alphabet, const char *text, size_t length,
                        uint8_t *symbols)
{
	memcpy(symbols, text, length);
	for (size_t at = 0, done = 0; at < length; at += STRIDE) {
		uint64_t high = stride_bits_within(text + at, length - at, unchanged);

		for (; high; high &= high - 1) {
			size_t next = at + __builtin_ctzll(high);

			if (next >= done)
				done = next + translate_one(alphabet, text + next, length - next,
				                            symbols + next);
		}
	}
}

bool alphabet_exceeds_ascii(const struct alphabet *alphabet, const struct symbol_set *set)
{
	/* The dotless i and the long s have ASCII capitals. */
	return set->words[2] || set->words[3] ||
	       (alphabet->ignore_case && (set_has(set, 'I') || set_has(set, 'S')));
}

void alphabet_free(struct alphabet *alphabet)
{
	free(alphabet->recent);
}
