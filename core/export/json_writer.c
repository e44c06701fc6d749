#include "export/json_writer.h"

#include "base/text.h"

void json_flush(struct json_writer *writer)
{
	fwrite(writer->data, 1, writer->size, writer->out);
	writer->size = 0;
}

void json_add_digits(struct json_writer *writer, uint64_t number, int least_digits)
{
	char digits[20];
	char *first = digits + sizeof(digits);
	do
		*--first = (char)('0' + number % 10);
	while ((number /= 10) | (--least_digits > 0));
	json_add_bytes(writer, first, (size_t)(digits + sizeof(digits) - first));
}

void json_add_integer(struct json_writer *writer, int64_t number)
{
	if (number < 0)
		json_add(writer, "-");
	json_add_digits(writer, number < 0 ? -(uint64_t)number : (uint64_t)number, 1);
}

static bool is_plain(char byte)
{
	return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static void add_character(struct json_writer *writer, const char **text)
{
	const char *start = *text;
	uint32_t character = text_next(text);
	if (character == TEXT_INVALID)
		json_printf(writer, "\\\\x%02x", (unsigned char)*start);
	else if (character == '"' || character == '\\')
		json_printf(writer, "\\%c", *start);
	else if (text_is_control(character))
		json_printf(writer, "\\u%04" PRIx32, character);
	else
		json_add_bytes(writer, start, (size_t)(*text - start));
}

void json_add_string(struct json_writer *writer, const char *text)
{
	json_add(writer, "\"");
	while (*text) {
		const char *start = text;
		while (is_plain(*text))
			text++;
		json_add_bytes(writer, start, (size_t)(text - start));
		if (*text)
			add_character(writer, &text);
	}
	json_add(writer, "\"");
}

void json_printf(struct json_writer *writer, const char *format, ...)
{
	char text[64];
	FORMAT_ARGUMENTS(text, format);
	json_add(writer, text);
}
