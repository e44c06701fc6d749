/* Grows a buffer, and remembers whether memory has run out. */
#include "base/buffer.h"

#include <stdatomic.h>

#include "base/vec.h"

static atomic_bool any_failed;

bool buffer_any_failed(void)
{
	return any_failed;
}

char *buffer_extend(struct buffer *buffer, size_t size_bytes)
{
	size_t needed = buffer->size + size_bytes + 1;
	if (needed > buffer->capacity &&
	    !vec_grow(&buffer->data, &buffer->capacity, MAX(needed, 64), 1)) {
		any_failed = buffer->failed = true;
		return NULL;
	}
	char *added = buffer->data + buffer->size;
	buffer->size += size_bytes;
	buffer->data[buffer->size] = '\0';
	return added;
}

void buffer_add(struct buffer *buffer, const void *data, size_t size_bytes)
{
	char *added = buffer_extend(buffer, size_bytes);
	if (added && size_bytes)
		memcpy(added, data, size_bytes);
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	char *text;
	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		any_failed = buffer->failed = true;
		return;
	}
	buffer_add(buffer, text, (size_t)length);
	free(text);
}

void buffer_truncate(struct buffer *buffer, size_t size_bytes)
{
	if (size_bytes < buffer->size) {
		buffer->size = size_bytes;
		buffer->data[size_bytes] = '\0';
	}
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
