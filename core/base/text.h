/* Functions for text that comes from outside lanetop, and may therefore contain any byte. */
#pragma once

#include "base/buffer.h"

#define TEXT_INVALID UINT32_MAX

/*
 * Decodes one UTF-8 character of a non-empty text, and advances past it. If the character is
 * malformed, advances by one byte and returns TEXT_INVALID.
 */
uint32_t text_next(const char **text);

/* Whether a terminal could act on the character, or reorder the line because of it. */
bool text_is_control(uint32_t character);

/* Appends the next character, or a visible escape such as \x1b instead, and advances past it. */
void text_escape_next(struct buffer *out, const char **text, bool ascii);

/* Appends text in a form that is safe on a terminal. With `ascii`, non-ASCII is escaped too. */
void text_escape(struct buffer *out, const char *text, bool ascii);

/* Returns the number of terminal columns that escaped text takes. */
int text_width(const char *text);

/* Whether the locale's character set is UTF-8. */
bool text_locale_is_utf8(void);

const char *text_base_name(const char *path);

/*
 * Copies the next item of a list, without the spaces around it. Empty items are skipped, and an
 * item that does not fit is cut short. At the end of the list, empties `item` and returns false.
 */
bool text_split(const char **list, const char *separators, char *item, size_t item_bytes);
bool text_list_has(const char *list, const char *separators, const char *item);

/*
 * Whether a word of a function's name starts with `word`, in any case. "take_lock" and "TakeLock"
 * have "lock"; "block" does not. Only the first `length` bytes of the name count.
 */
bool text_has_word(const char *name, size_t length, const char *word);

/* Copies as much of the text as fits, and always ends the copy with a NUL. */
void text_copy(char *to, size_t to_bytes, const char *from);
/* Works like text_copy, but stops before the first character that is among `stops`. */
void text_copy_until(char *to, size_t to_bytes, const char *from, const char *stops);

/* Works like snprintf, but returns the text. */
char *text_format(char *to, size_t to_bytes, const char *format, ...) PRINTF_LIKE(3);
/* Formats a path into an unnamed array, which lasts until the end of the enclosing block. */
#define FORMAT_PATH(...) text_format((char[PATH_MAX]){ 0 }, PATH_MAX, __VA_ARGS__)

/* Inside a function that takes `format, ...`, formats those arguments into an array of char. */
#define FORMAT_ARGUMENTS(array, format)                                    \
	do {                                                               \
		va_list format_arguments;                                  \
		va_start(format_arguments, format);                        \
		vsnprintf(array, sizeof(array), format, format_arguments); \
		va_end(format_arguments);                                  \
	} while (0)

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}
