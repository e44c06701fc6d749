/* A line on stderr that is rewritten in place on a terminal, and printed seldom elsewhere. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include <stdbool.h>

#include "base/util.h"

/* A zeroed one is ready. */
struct progress {
	int64_t due_ns;
	bool on_screen;
};

/* Whether it is time for another line. On a terminal that is four times a second. */
bool progress_is_due(struct progress *progress, int64_t elsewhere_ns);
void progress_show(struct progress *progress, const char *format, ...) PRINTF_LIKE(2);
void progress_clear(struct progress *progress);

#endif
