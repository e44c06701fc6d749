/* Text from outside, which may hold any byte. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>

#include "base/buffer.h"

#define TEXT_INVALID UINT32_MAX

/* Takes one UTF-8 character from a non-empty text; one byte and TEXT_INVALID if it is malformed. */
uint32_t text_next(const char **text);

/* Whether a terminal could act on the character, or reorder the line because of it. */
bool text_is_control(uint32_t character);

/* Takes one character and appends it, or a visible escape such as \x1b in its place. */
void text_escape_next(struct buffer *out, const char **text, bool ascii);

/* Appends text that is safe on a terminal. With `ascii`, all else is escaped as well. */
void text_escape(struct buffer *out, const char *text, bool ascii);

/* The columns that escaped text takes. */
int text_width(const char *text);

/* Whether the locale's character set is UTF-8. */
bool text_locale_is_utf8(void);

const char *text_base_name(const char *path);

/*
 * Takes the next item of a list, without the blanks round it, and skips empty ones. An item
 * that does not fit is cut. False at the end.
 */
bool text_split(const char **list, const char *separators, char *item, size_t item_bytes);
bool text_list_has(const char *list, const char *separators, const char *item);

void text_copy(char *to, size_t to_bytes, const char *from);

#endif
