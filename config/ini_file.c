/*
 * The inih library finds the sections and the keys, but it never sees the values. It would cut long
 * lines, it does not know about quotes, and different builds of it treat comments differently. So
 * this file takes each value off its line, and gives inih only the rest.
 */
#include "config/ini_file.h"

#include <iconv.h>
#include <ini.h>

#include "base/system.h"
#include "base/text.h"

#define LARGEST_FILE_BYTES (16 * MIB)
#define LONGEST_NAME 48 /* inih silently cuts a section's name at 49 characters. */
#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NOT_A_SETTING "this is not a setting; write key = value, or start a comment with ;"

struct reading {
	char *next;
	int line;
	const char *value;
	const char *fault;
	ini_visitor *visit;
	void *user;
};

static void cut_trailing_blanks(char *text)
{
	size_t length = strlen(text);
	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	text[length] = '\0';
}

static bool is_end_or_comment(const char *text)
{
	return strchr(";#", text[strspn(text, BLANKS)]) != NULL;
}

/*
 * Removes the quotes and the comment from a value. Returns NULL if a quote is not closed. A ; or #
 * on its own is a value and not a comment, because it may name a key on the keyboard.
 */
static const char *clean_value(char *value)
{
	value += strspn(value, BLANKS);
	cut_trailing_blanks(value);
	if (strlen(value) == 1)
		return value;
	if (*value == '"' || *value == '\'') {
		char *close = value;
		while ((close = strchr(close + 1, *value)) && !is_end_or_comment(close + 1))
			;
		if (close)
			*close = '\0';
		return close ? value + 1 : NULL;
	}
	for (char *at = value; *at; at++)
		if (strchr(";#", *at) && (at == value || strchr(BLANKS, at[-1]))) {
			*at = '\0';
			break;
		}
	cut_trailing_blanks(value);
	return value;
}

static char *take_line(struct reading *reading)
{
	char *line = reading->next;
	char *end = line + strcspn(line, "\r\n");
	reading->next = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
	*end = '\0';
	reading->line++;
	while (text_starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	/*
	 * Text pasted from a web page can have no-break spaces. They are kept only after a quote.
	 */
	for (char *at = line;
	     (at = strstr(at, NO_BREAK_SPACE)) && at < line + strcspn(line, "\"'");)
		memset(at, ' ', strlen(NO_BREAK_SPACE));
	return line + strspn(line, BLANKS);
}

static const char *shorten_section(char *line, char *out, size_t out_bytes)
{
	char *close = strchr(line, ']');
	if (!close || !is_end_or_comment(close + 1))
		return "this is not a section heading; write [name] on a line of its own";
	*close = '\0';
	char *name = line + 1 + strspn(line + 1, BLANKS);
	cut_trailing_blanks(name);
	snprintf(out, out_bytes, "[%.*s]\n", LONGEST_NAME, name);
	return strlen(name) > LONGEST_NAME
		       ? "the section's name is too long; keep it under 49 characters"
		       : NULL;
}

static const char *shorten_setting(struct reading *reading, char *line, char *out, size_t out_bytes)
{
	char *separator = line + strcspn(line, "=:");
	if (!*separator || separator == line)
		return NOT_A_SETTING;
	*separator = '\0';
	cut_trailing_blanks(line);
	snprintf(out, out_bytes, "%.128s=\n", line);
	reading->value = clean_value(separator + 1);
	return reading->value ? NULL
			      : "the value's quote is not closed; end it with the same quote";
}

/* inih calls this to get the next line, in the manner of fgets. */
static char *give_line(char *out, int out_bytes, void *user)
{
	struct reading *reading = user;
	if (!reading->next)
		return NULL;
	char *line = take_line(reading);
	if (is_end_or_comment(line))
		text_copy(out, (size_t)out_bytes, "\n");
	else if (*line == '[')
		reading->fault = shorten_section(line, out, (size_t)out_bytes);
	else
		reading->fault = shorten_setting(reading, line, out, (size_t)out_bytes);
	return reading->fault ? NULL : out;
}

static int take_setting(void *user, const char *section, const char *key, const char *empty_value)
{
	struct reading *reading = user;
	(void)empty_value;
	if (key)
		reading->visit(reading->user, reading->line, section, key, reading->value);
	return 1;
}

/* Some Windows editors write UTF-16, which starts with a byte-order mark. */
static void convert_from_utf16(struct buffer *text)
{
	if (text->size < 2 ||
	    (memcmp(text->data, "\xff\xfe", 2) != 0 && memcmp(text->data, "\xfe\xff", 2) != 0))
		return;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	if ((intptr_t)converter == -1)
		return;
	SCOPED(buffer_free) struct buffer converted = { 0 };
	char *from = text->data;
	size_t from_bytes = text->size;
	size_t to_bytes = 2 * text->size;
	char *to = buffer_extend(&converted, to_bytes);
	if (to && iconv(converter, &from, &from_bytes, &to, &to_bytes) != (size_t)-1) {
		buffer_truncate(&converted, converted.size - to_bytes);
		struct buffer original = *text;
		*text = converted;
		converted = original;
	}
	iconv_close(converter);
}

int ini_file_read(const char *path, ini_visitor *visit, void *user, struct error *error)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	int err = file_read(AT_FDCWD, path, LARGEST_FILE_BYTES, &text);
	if (err == -EFBIG)
		return error_set(error, -EUSAGE,
				 "%s is over 16M, which is too large for a settings file", path);
	if (err)
		return error_set(
			error, err,
			"cannot read the settings file %s: %s; check its path and permissions",
			path, strerror(-err));
	convert_from_utf16(&text);
	if (strlen(buffer_text(&text)) != text.size)
		return error_set(error, -EUSAGE,
				 "%s is not text: it holds a NUL byte; save it as UTF-8", path);
	struct reading reading = { .next = text.data, .visit = visit, .user = user };
	int line = ini_parse_stream(give_line, &reading, take_setting, &reading);
	if (line < 0)
		return error_no_memory(error);
	if (line || reading.fault)
		return error_set(error, -EUSAGE, "%s:%d: %s", path, line ? line : reading.line,
				 line ? NOT_A_SETTING : reading.fault);
	return 0;
}

void ini_file_add_value(struct buffer *out, const char *value)
{
	size_t length = strlen(value);
	bool plain = !strpbrk(value, ";#\"'") &&
		     (!length || (!isspace((unsigned char)value[0]) &&
				  !isspace((unsigned char)value[length - 1])));
	const char *quote = plain ? "" : strchr(value, '"') ? "'" : "\"";
	buffer_add_text(out, quote);
	text_escape(out, value, false);
	buffer_add_text(out, quote);
}
