#include "base/frames/base64.h"

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct buffer *out, const void *data, size_t size_bytes)
{
	const unsigned char *bytes = data;
	char *to = buffer_extend(out, (size_bytes + 2) / 3 * 4);
	for (size_t at = 0; to && at < size_bytes; at += 3) {
		uint32_t group = 0;
		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < size_bytes ? bytes[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			*to++ = (char)(at + i <= size_bytes ? digits[group >> (18 - 6 * i) & 63]
							    : '=');
	}
}

void base64_decode(struct buffer *out, const char *text)
{
	uint8_t values[256] = { 0 }; /* 1 + the value of each digit */
	for (uint8_t i = 0; digits[i]; i++)
		values[(uint8_t)digits[i]] = i + 1;
	size_t start = out->size;
	char *to = buffer_extend(out, strlen(text));
	uint32_t bits = 0;
	for (int count = 0; to && values[(uint8_t)*text]; text++) {
		bits = bits << 6 | (values[(uint8_t)*text] - 1U);
		count += 6;
		if (count >= 8)
			*to++ = (char)(bits >> (count -= 8));
	}
	buffer_truncate(out, to ? (size_t)(to - out->data) : start);
}
