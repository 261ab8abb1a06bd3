#include "contrib/agentbox/text.h"

#include <inttypes.h>
#include <locale.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>
#ifdef __APPLE__
#include <xlocale.h>
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

#include "filters/hash.h"

struct list text_split(const char *text, const char *separators)
{
	struct list pieces = {0};

	while (text && *(text += strspn(text, separators))) {
		list_add(&pieces, text_before(text, separators));
		text += strcspn(text, separators);
	}
	return pieces;
}

bool text_equal(const char *left, const char *right)
{
	return left && right ? strcmp(left, right) == 0 : left == right;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return text && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

char *text_before(const char *text, const char *stops)
{
	return alloc_format("%.*s", (int)strcspn(text, stops), text);
}

bool text_matches(const char *text, const char *pattern)
{
	regex_t compiled;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		abort();
	bool matches = regexec(&compiled, text, 0, NULL, 0) == 0;
	regfree(&compiled);
	return matches;
}

/* The C library calls these printable, but they reorder or break the text around them. */
static bool misleads(wchar_t character)
{
	return character == 0x61c || (character >= 0x200b && character <= 0x200f) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2060 && character <= 0x2069) || character == 0xfeff;
}

char *text_printable(const char *text)
{
	static locale_t utf8;
	struct buffer printable = {0};

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, UTF8_LOCALE, (locale_t)0);
	uselocale(utf8);
	for (const char *end = text + strlen(text); text < end;) {
		wchar_t character;
		size_t rest = end - text, length = mbrtowc(&character, text, rest, &(mbstate_t){0});

		if (length <= rest && iswprint(character) && !misleads(character)) {
			buffer_append(&printable, text, length);
			text += length;
		} else {
			buffer_format(&printable, "\\x%02x", (unsigned char)*text++);
		}
	}
	uselocale(LC_GLOBAL_LOCALE);
	return buffer_text(&printable);
}

char *text_digest(const char *text)
{
	return alloc_format("%016" PRIx64, hash_bytes(0, text, strlen(text)));
}
