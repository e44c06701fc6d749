/* What lanetop says on stderr: warnings, and a line of progress. */
#pragma once

#include "base/util.h"

/* Prints one line. Control characters in it are escaped, so it cannot act on the terminal. */
void warn(const char *format, ...) PRINTF_LIKE(1);

/*
 * On a terminal the line of progress is rewritten in place. Elsewhere each update is a new line. A
 * zeroed struct is ready to use.
 */
struct progress {
	int64_t due_ns;
	bool on_screen;
};

/* True four times a second on a terminal, and otherwise once every elsewhere_ns. */
bool progress_is_due(struct progress *progress, int64_t elsewhere_ns);
void progress_show(struct progress *progress, const char *format, ...) PRINTF_LIKE(2);
void progress_clear(struct progress *progress);
