#include "export/json_writer.h"

#include "base/text.h"

#define RUN_BYTES 256 /* how much of a string is copied at a time */

/* The bytes that stand for themselves in a string. */
static const bool is_plain[256] = { [' ' ... '!'] = true,
				    ['#' ... '['] = true,
				    [']' ... '~'] = true };

void json_flush(struct json_writer *writer)
{
	fwrite(writer->data, 1, (size_t)(writer->end - writer->data), writer->out);
	writer->end = writer->data;
}

/* Returns the text after the character. Inlining this would slow down the strings that are plain.
 */
static __attribute__((noinline)) const char *add_character(struct json_writer *writer,
							   const char *start)
{
	const char *text = start;
	uint32_t character = text_next(&text);
	if (character == TEXT_INVALID)
		json_printf(writer, "\\\\x%02x", (unsigned char)*start);
	else if (character == '"' || character == '\\')
		json_printf(writer, "\\%c", *start);
	else if (text_is_control(character))
		json_printf(writer, "\\u%04" PRIx32, character);
	else
		json_add_bytes(writer, start, (size_t)(text - start));
	return text;
}

void json_add_string(struct json_writer *writer, const char *text)
{
	json_add(writer, "\"");
	while (*text) {
		char *out = json_room(writer, RUN_BYTES);
		size_t plain = 0;
		for (char byte; plain < RUN_BYTES && is_plain[(uint8_t)(byte = text[plain])];
		     plain++)
			out[plain] = byte;
		writer->end = out + plain;
		text += plain;
		if (*text)
			text = add_character(writer, text);
	}
	json_add(writer, "\"");
}

void json_printf(struct json_writer *writer, const char *format, ...)
{
	char text[64];
	FORMAT_ARGUMENTS(text, format);
	json_add(writer, text);
}

struct json_piece json_piece_printf(const char *format, ...)
{
	struct json_piece piece = { 0 };
	FORMAT_ARGUMENTS(piece.text, format);
	piece.size = strlen(piece.text);
	return piece;
}
