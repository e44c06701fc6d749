/*
 * Borrows the kernel's top-level trace buffer, which is the only one that gets what apps write. The
 * buffer is taken when the first tracepoint is enabled, and put back as it was after the last one
 * is disabled. [one thread]
 */
#pragma once

#include "base/buffer.h"

/* This tracepoint has what programs write to trace_marker. It is always enabled. */
#define EVENT_OF_MARKERS "ftrace:print"

/* This comes before the bytes of each page that trace_buffer_read appends. */
struct trace_page {
	uint32_t cpu, size_bytes;
};

/* These functions take the caller's pointer, which is NULL while the buffer is not borrowed. */
struct trace_buffer;

/* `answer` gets the tracepoint's format, or after a failure the reason and the remedy. */
int trace_buffer_enable(struct trace_buffer **buffer, const char *name, struct buffer *answer);
void trace_buffer_disable(struct trace_buffer **buffer, const char *name);
/* Puts the buffer back, whatever is still enabled. */
void trace_buffer_release(struct trace_buffer **buffer);
/* Makes the phone's framework, and an app or with "*" all apps, write markers. */
int trace_buffer_add_categories(struct trace_buffer *buffer, const char *app);
void trace_buffer_read(const struct trace_buffer *buffer, struct buffer *pages);
