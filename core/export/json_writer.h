/*
 * Writes JSON text to a stream. An export can have millions of values, and a call of stdio for each
 * would take most of its time, so the text is gathered here first.
 */
#pragma once

#include <stdio.h>

#include "base/util.h"
#include "export/decimal.h"

struct json_writer {
	FILE *out;
	char *end; /* of the text in `data` */
	char data[32 * KIB];
};

static inline void json_begin(struct json_writer *writer, FILE *out)
{
	writer->out = out;
	writer->end = writer->data;
}

/* Hands the gathered text to the stream. */
void json_flush(struct json_writer *writer);

/*
 * Returns the place for up to `most_bytes`, which must fit in `data`. The caller then sets `end`
 * to the end of what it has put there.
 */
static inline char *json_room(struct json_writer *writer, size_t most_bytes)
{
	if (most_bytes > (size_t)(writer->data + sizeof(writer->data) - writer->end))
		json_flush(writer);
	return writer->end;
}

static inline void json_add_bytes(struct json_writer *writer, const char *bytes, size_t size_bytes)
{
	if (size_bytes <= sizeof(writer->data)) {
		writer->end = mempcpy(json_room(writer, size_bytes), bytes, size_bytes);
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

static inline void json_add_boolean(struct json_writer *writer, bool value)
{
	if (value)
		json_add(writer, "true");
	else
		json_add(writer, "false");
}

#define JSON_PIECE_BYTES 48

/* Short JSON text that is formatted once, and added many times. Its fixed size makes that fast. */
struct json_piece {
	char text[JSON_PIECE_BYTES];
	size_t size;
};

/* The text and its NUL must fit in the piece. */
struct json_piece json_piece_printf(const char *format, ...) PRINTF_LIKE(1);

static inline void json_add_piece(struct json_writer *writer, const struct json_piece *piece)
{
	char *out = json_room(writer, sizeof(piece->text));
	memcpy(out, piece->text, sizeof(piece->text));
	writer->end = out + piece->size;
}

/* Adds exactly so many digits, from 1 to 4, with zeros in front if the number has fewer. */
static inline void json_add_digits(struct json_writer *writer, uint32_t number, int digits)
{
	writer->end = decimal_put_group(json_room(writer, DECIMAL_BYTES), number, digits);
}

static inline void json_add_integer(struct json_writer *writer, int64_t number)
{
	if (number < 0)
		json_add(writer, "-");
	writer->end = decimal_put(json_room(writer, DECIMAL_BYTES),
				  number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* Adds any text as a string. A byte that is not valid UTF-8 is spelt as \xNN. */
void json_add_string(struct json_writer *writer, const char *text);
/* For short text only. */
void json_printf(struct json_writer *writer, const char *format, ...) PRINTF_LIKE(2);
