/* Puts markers, from whichever source, on the tracks of their threads and processes. */
#ifndef MARKERS_MARKS_H
#define MARKERS_MARKS_H

#include <stdbool.h>

#include "common/task_table.h"

#define DEEPEST 32
#define MOST_ASYNC 16 /* slices of a process that do not nest, at one time */

enum source {
	FROM_HEADER,
	FROM_ATRACE,
	SOURCES
};

/* The sources come with different delays, so each has tracks of its own. */
struct nest {
	uint32_t tracks[DEEPEST], instant_track;
	uint64_t depth;
};

struct thread {
	struct member member;
	struct nest nests[SOURCES];
};

struct process {
	struct member member;
	uint64_t async_keys[MOST_ASYNC]; /* 0 where none is open */
	size_t counters;
	int64_t searched_ns;
	unsigned searches;
};

struct marks {
	const struct lanetop_host *host;
	struct table names, counters;
};

struct mark {
	struct thread *thread;
	enum source source;
	int64_t time_ns;
	const char *name;
	double value; /* NaN if it has none */
};

void marks_begin(struct marks *marks, const struct mark *mark);
void marks_end(struct marks *marks, const struct mark *mark);
void marks_instant(struct marks *marks, const struct mark *mark);
void marks_count(struct marks *marks, const struct mark *mark);
void marks_start(struct marks *marks, const struct mark *mark, uint64_t key);
void marks_finish(struct marks *marks, const struct mark *mark, uint64_t key);
/* What is wrong with a marker becomes an instant of that name, and so is counted. */
void marks_fault(struct marks *marks, const struct mark *mark, const char *fault);
/* Ends the thread's open slices. With a `fault`, each counts as one. */
void marks_close_all(struct marks *marks, const struct mark *mark, const char *fault);
void marks_free(struct marks *marks);

#endif
