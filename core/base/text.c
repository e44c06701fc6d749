/* Decodes, escapes, splits and copies text. */
#include "base/text.h"

#include <langinfo.h>
#include <wchar.h>

uint32_t text_next(const char **text)
{
	static const uint32_t smallest[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)(*text)++;
	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return TEXT_INVALID;

	int more = 1 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t character = bytes[0] & (0x3fU >> more);
	for (int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return TEXT_INVALID;
		character = character << 6 | (bytes[i] & 0x3f);
	}
	if (character < smallest[more] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return TEXT_INVALID;
	*text += more;
	return character;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == 0x61c ||
	       character == 0x200e || character == 0x200f ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

void text_escape_next(struct buffer *out, const char **text, bool ascii)
{
	const char *start = *text;
	uint32_t character = text_next(text);
	if (character == '\n' || character == '\t')
		buffer_add_text(out, character == '\n' ? "\\n" : "\\t");
	else if (character == TEXT_INVALID || text_is_control(character) ||
		 (ascii && character > 0x7f))
		for (; start < *text; start++)
			buffer_printf(out, "\\x%02x", (unsigned char)*start);
	else
		buffer_add(out, start, (size_t)(*text - start));
}

void text_escape(struct buffer *out, const char *text, bool ascii)
{
	while (*text)
		text_escape_next(out, &text, ascii);
}

int text_width(const char *text)
{
	int width = 0;
	while (*text) {
		int columns = wcwidth((wchar_t)text_next(&text));
		width += columns < 0 ? 1 : columns;
	}
	return width;
}

bool text_locale_is_utf8(void)
{
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

bool text_split(const char **list, const char *separators, char *item, size_t item_bytes)
{
	const char *start = *list;
	while (*start && (strchr(separators, *start) || isspace((unsigned char)*start)))
		start++;
	size_t length = strcspn(start, separators);
	*list = start + length;
	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	length = MIN(length, item_bytes - 1);
	memcpy(item, start, length);
	item[length] = '\0';
	return length > 0;
}

bool text_list_has(const char *list, const char *separators, const char *item)
{
	char listed[PATH_MAX];
	while (text_split(&list, separators, listed, sizeof(listed)))
		if (strcmp(listed, item) == 0)
			return true;
	return false;
}

char *text_format(char *to, size_t to_bytes, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(to, to_bytes, format, arguments);
	va_end(arguments);
	return to;
}

void text_copy(char *to, size_t to_bytes, const char *from)
{
	size_t length = strnlen(from, to_bytes - 1);
	memmove(to, from, length);
	to[length] = '\0';
}

void text_copy_until(char *to, size_t to_bytes, const char *from, const char *stops)
{
	text_copy(to, MIN(to_bytes, strcspn(from, stops) + 1), from);
}

bool text_has_word(const char *name, size_t length, const char *word)
{
	for (size_t at = 0; at + strlen(word) <= length; at++)
		if (strncasecmp(name + at, word, strlen(word)) == 0 &&
		    (!at || !isalpha((unsigned char)name[at - 1]) ||
		     isupper((unsigned char)name[at])))
			return true;
	return false;
}
