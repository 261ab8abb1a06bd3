#include "handler/random.h"

#include <err.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

static const char digits[] = "0123456789abcdef";
static const char uuid_shape[UUID_SIZE] = "xxxxxxxx-xxxx-4xxx-xxxx-xxxxxxxxxxxx";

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
	enum { VARIANT = 19 };

	random_hex(text, UUID_SIZE - 1);
	for (size_t i = 0; i < UUID_SIZE; i++)
		if (uuid_shape[i] != 'x')
			text[i] = uuid_shape[i];
	text[VARIANT] = digits[8 + (text[VARIANT] & 3)];
}

bool random_is_uuid(const char text[UUID_SIZE])
{
	for (size_t i = 0; i < UUID_SIZE; i++)
		if (uuid_shape[i] == 'x' ? !text[i] || !strchr(digits, text[i])
		                         : text[i] != uuid_shape[i])
			return false;
	return true;
}

uint64_t hash_bytes(uint64_t seed, const void *data, size_t length)
{
	uint64_t hash = seed ? seed : UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
	return hash;
}
