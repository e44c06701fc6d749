/*
 * Writes JSON text to a stream. An export can have millions of values, and a call of stdio for each
 * would take most of its time, so the text is gathered here first.
 */
#pragma once

#include <stdio.h>

#include "base/util.h"

struct json_writer {
	FILE *out;
	size_t size;
	char data[8192];
};

static inline void json_begin(struct json_writer *writer, FILE *out)
{
	writer->out = out;
	writer->size = 0;
}

/* Hands the gathered text to the stream. */
void json_flush(struct json_writer *writer);

static inline void json_add_bytes(struct json_writer *writer, const char *bytes, size_t size_bytes)
{
	if (size_bytes <= sizeof(writer->data) - writer->size) {
		memcpy(writer->data + writer->size, bytes, size_bytes);
		writer->size += size_bytes;
		return;
	}
	json_flush(writer);
	fwrite(bytes, 1, size_bytes, writer->out);
}

/* Adds text that is JSON already. */
static inline void json_add(struct json_writer *writer, const char *text)
{
	json_add_bytes(writer, text, strlen(text));
}

/* Adds zeros in front of a number that has fewer digits than `least_digits`. */
void json_add_digits(struct json_writer *writer, uint64_t number, int least_digits);
void json_add_integer(struct json_writer *writer, int64_t number);
/* Adds any text as a string. A byte that is not valid UTF-8 is spelt as \xNN. */
void json_add_string(struct json_writer *writer, const char *text);
/* For short text only. */
void json_printf(struct json_writer *writer, const char *format, ...) PRINTF_LIKE(2);
