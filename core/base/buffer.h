/*
 * A growing array of bytes that is always followed by a NUL. A zeroed buffer is empty. When memory
 * runs out, `failed` is set and stays set, so a caller needs to check only once, at the end.
 */
#pragma once

#include "base/util.h"

struct buffer {
	char *data;
	size_t size, capacity;
	bool failed;
};

/* Adds `size_bytes` uninitialised bytes. Returns their address, or NULL if memory ran out. */
char *buffer_extend(struct buffer *buffer, size_t size_bytes);
void buffer_add(struct buffer *buffer, const void *data, size_t size_bytes);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_truncate(struct buffer *buffer, size_t size_bytes);
/* Returns the contents as a string, which is empty for a zeroed buffer. */
const char *buffer_text(const struct buffer *buffer);
void buffer_free(struct buffer *buffer);
/*
 * Whether memory has run out for any buffer. Code that builds text only to display it does not
 * check each buffer; lanetop calls this function once, when a command ends.
 */
bool buffer_any_failed(void);
