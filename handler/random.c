#include "handler/random.h"

#include <err.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

static const char digits[] = "0123456789abcdef";

void random_hex(char *text, size_t length)
{
	/* arc4random would first set up a generator, which a handler draws from once. */
	if (getentropy(text, length) < 0)
		err(EX_OSERR, "cannot get random bytes");
	for (size_t i = 0; i < length; i++)
		text[i] = digits[text[i] & 15];
	text[length] = '\0';
}

void random_uuid(char text[UUID_SIZE])
{
	enum { VERSION_DIGIT = 14, VARIANT_DIGIT = 19 };

	random_hex(text, UUID_SIZE - 1);
	for (size_t i = 0; i < UUID_SIZE; i++)
		if (UUID_SHAPE[i] == '-')
			text[i] = '-';
	text[VERSION_DIGIT] = '4';
	text[VARIANT_DIGIT] = digits[8 + (text[VARIANT_DIGIT] & 3)];
}
