/* Reads the text that ftrace, atrace, hitrace and `trace-cmd report` print, one line at a time. */
#pragma once

#include "import/timeline/kernel_events.h"

/* Set `timeline`, and zero the rest. */
struct ftrace_lines {
	struct timeline *timeline;
	struct map last_ns; /* by CPU */
	int64_t first_ns;
	/* What a line has said about the next event. */
	bool follows_loss, starts_buffer;
	uint64_t lost_count;
	enum {
		TABLE_NONE,
		TABLE_OF_PROCESSES,
		TABLE_OF_THREADS
	} table; /* of ps, which systrace adds */
	uint64_t events;
};

bool ftrace_line_is_event(const char *line);
/* Returns false if the line is neither an event, nor a comment or a header. It changes the line. */
bool ftrace_lines_take(struct ftrace_lines *lines, char *line);
void ftrace_lines_free(struct ftrace_lines *lines);
