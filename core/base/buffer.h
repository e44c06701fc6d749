/*
 * Growing bytes, always followed by a NUL. A zeroed buffer is empty. When memory runs out,
 * `failed` is set and stays set, so that a caller checks once, at the end.
 */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdbool.h>

#include "base/util.h"

struct buffer {
	char *data;
	size_t size, capacity;
	bool failed;
};

/* Adds `size_bytes` unset bytes, and returns them or NULL. */
char *buffer_extend(struct buffer *buffer, size_t size_bytes);
void buffer_add(struct buffer *buffer, const void *data, size_t size_bytes);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_truncate(struct buffer *buffer, size_t size_bytes);
/* Never NULL. */
const char *buffer_text(const struct buffer *buffer);
void buffer_free(struct buffer *buffer);
/* Whether any buffer has failed: text that is only shown is checked once, when a command ends. */
bool buffer_any_failed(void);

#endif
