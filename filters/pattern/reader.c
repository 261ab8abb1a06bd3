#include "filters/pattern/reader.h"

#include <ctype.h>
#include <string.h>

bool reader_sees(const struct reader *reader, const char *text)
{
	const char *at = reader->at;

	while (*text && at < reader->end && *at == *text)
		at++, text++;
	return !*text;
}

bool reader_take(struct reader *reader, const char *text)
{
	if (!reader_sees(reader, text))
		return false;
	reader->at += strlen(text);
	return true;
}

static bool read_symbol(struct reader *reader, unsigned *symbol)
{
	*symbol = alphabet_read(reader->alphabet, &reader->at, reader->end);
	if (*symbol == SYMBOL_INVALID)
		return buffer_fail(reader->error,
		                   "the pattern is not UTF-8: give whole characters");
	if (reader->alphabet->ignore_case && *symbol < 0x80)
		*symbol = toupper((int)*symbol);
	return true;
}

/* With case ignored the pattern is read in capitals, and each small letter follows its capital. */
static void follow_capitals(const struct reader *reader, struct symbol_set *set)
{
	const uint64_t capitals = ((UINT64_C(1) << 26) - 1) << 'A' % 64;
	const int to_small = 'a' - 'A';
	uint64_t *letters = &set->words['A' / 64];

	if (reader->alphabet->ignore_case)
		*letters = (*letters & ~(capitals << to_small)) | (*letters & capitals) << to_small;
}

bool reader_character(struct reader *reader, struct symbol_set *set)
{
	unsigned symbol;

	if (!read_symbol(reader, &symbol))
		return false;
	set_add(set, symbol);
	follow_capitals(reader, set);
	return true;
}

bool reader_take_shorthand(struct reader *reader, struct symbol_set *set)
{
	if (reader_take(reader, "\\w") || reader_take(reader, "\\W"))
		*set = reader->alphabet->word;
	else if (reader_take(reader, "\\s") || reader_take(reader, "\\S"))
		alphabet_add_class(reader->alphabet, set, "space", strlen("space"));
	else if (reader_take(reader, "\\d"))
		alphabet_add_class(reader->alphabet, set, "digit", strlen("digit"));
	else
		return false;
	if (isupper(reader->at[-1]))
		set_invert(set);
	return true;
}

static bool fail_unclosed(struct reader *reader)
{
	return buffer_fail(reader->error, "unmatched [: close it, or write \\[ for the character");
}

static bool fail_range(struct reader *reader)
{
	return buffer_fail(reader->error,
	                   "invalid range in [...]: a range runs upwards between two "
	                   "ASCII characters, and a plain - goes first or last");
}

static bool read_class(struct reader *reader, struct symbol_set *set)
{
	const char *name = reader->at, *close = memmem(name, reader->end - name, ":]", 2);

	if (!close)
		return fail_unclosed(reader);
	reader->at = close + 2;
	return alphabet_add_class(reader->alphabet, set, name, close - name) ||
	       buffer_fail(reader->error,
	                   "unknown character class: use alnum, alpha, blank, cntrl, "
	                   "digit, graph, lower, print, punct, space, upper or xdigit");
}

/* One character, perhaps written as [.c.] or [=c=]. */
static bool read_member(struct reader *reader, unsigned *symbol)
{
	const char *close = reader_take(reader, "[.")   ? ".]"
	                    : reader_take(reader, "[=") ? "=]"
	                                                : "";

	if (reader->at == reader->end)
		return fail_unclosed(reader);
	if (!read_symbol(reader, symbol))
		return false;
	return !*close || (*symbol < 0x80 && reader_take(reader, close)) ||
	       buffer_fail(reader->error, "[.c.] and [=c=] take one ASCII character");
}

static bool sees_range(const struct reader *reader)
{
	return reader_sees(reader, "-") && !reader_sees(reader, "-]");
}

static bool read_range(struct reader *reader, struct symbol_set *set)
{
	bool equivalence = reader_sees(reader, "[=");
	unsigned low = 0;

	if (!read_member(reader, &low))
		return false;
	unsigned high = low;

	if (!equivalence && sees_range(reader)) {
		reader->at++;
		if (reader_sees(reader, "[:") || reader_sees(reader, "[="))
			return fail_range(reader);
		if (!read_member(reader, &high))
			return false;
		if (high < low || high >= 0x80)
			return fail_range(reader);
	}
	while (low <= high)
		set_add(set, low++);
	return true;
}

/* Whether a bracket's contents look like :space:, a class that has lost its outer brackets. */
static bool is_bare_class(const char *start, const char *end)
{
	bool named = false;

	for (const char *at = start; at < end; at++) {
		if (*at == '-' || (*at == '[' && strchr(":.=", at[1])))
			return false;
		named |= *at != ':';
	}
	return named && *start == ':' && end[-1] == ':';
}

bool reader_bracket(struct reader *reader, struct symbol_set *set)
{
	bool inverted = reader_take(reader, "^");
	const char *start = reader->at;

	do {
		if (!(reader_take(reader, "[:") ? read_class(reader, set)
		                                : read_range(reader, set)))
			return false;
		if (sees_range(reader))
			return fail_range(reader);
	} while (!reader_take(reader, "]"));
	if (is_bare_class(start, reader->at - 1))
		return buffer_fail(reader->error, "a class is written [[:space:]], not [:space:]");
	follow_capitals(reader, set);
	if (inverted)
		set_invert(set);
	return true;
}

/* Reads `prefix` and a byte's value in `fewest` to `most` digits. */
static bool take_code(struct reader *reader, const char *prefix, int base, int fewest, int most,
                      char *byte)
{
	static const char digits[] = "0123456789abcdef";
	struct reader ahead = *reader;
	int count = 0, value = 0;

	if (!reader_take(&ahead, prefix))
		return false;
	for (; count < most && ahead.at < ahead.end; count++, ahead.at++) {
		const char *digit = memchr(digits, tolower((unsigned char)*ahead.at), base);

		if (!digit)
			break;
		value = value * base + (int)(digit - digits);
	}
	if (count < fewest)
		return false;
	*reader = ahead;
	*byte = (char)value;
	return true;
}

static bool take_escape(struct reader *reader, char *byte)
{
	static const char letters[] = "atnvfr", controls[] = "\a\t\n\v\f\r";

	for (int i = 0; letters[i]; i++) {
		if (reader_take(reader, (char[]){'\\', letters[i], 0})) {
			*byte = controls[i];
			return true;
		}
	}
	if (reader->end - reader->at > 2 && reader_take(reader, "\\c")) {
		*byte = (char)(toupper((unsigned char)*reader->at++) ^ 0x40);
		if (reader->at[-1] == '\\')
			reader_take(reader, "\\");
		return true;
	}
	/* \d with fewer than three digits is left to mean a digit. */
	return take_code(reader, "\\x", 16, 1, 2, byte) ||
	       take_code(reader, "\\o", 8, 1, 3, byte) || take_code(reader, "\\d", 10, 3, 3, byte);
}

void reader_expand_escapes(const char *source, size_t length, struct buffer *expanded)
{
	struct reader reader = {.at = source, .end = source + length};

	while (reader.at < reader.end) {
		char byte;

		if (reader_take(&reader, "\\\\"))
			buffer_print(expanded, "\\\\");
		else if (*reader.at == '\\' && take_escape(&reader, &byte))
			buffer_append(expanded, &byte, 1);
		else
			buffer_append(expanded, reader.at++, 1);
	}
}
