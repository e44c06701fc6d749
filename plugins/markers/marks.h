/* Puts markers on the tracks of their threads and processes, whichever source they came from. */
#pragma once

#include "common/atrace.h"
#include "common/nested_slices.h"
#include "common/task_table.h"

#define MOST_ASYNC 16 /* how many asynchronous slices of one process can be open at once */

enum source {
	FROM_HEADER, /* the functions of lanetop/markers.h */
	FROM_ATRACE,
	SOURCES
};

/* A thread's open slices. The sources arrive with different delays, so each has its own tracks. */
struct slice_stack {
	struct nested_slices slices;
	uint32_t instant_track;
};

struct thread {
	struct task task;
	struct slice_stack stacks[SOURCES];
};

struct process {
	struct task task;
	uint64_t async_keys[MOST_ASYNC]; /* the open slice on each asynchronous track, or 0 */
	size_t counters;
	int64_t searched_ns; /* when its descriptors were last searched for a ring */
	unsigned searches;
};

struct marks {
	const struct lanetop_host *host;
	struct map labels;
	struct map counters; /* maps the hash of a process and a name to the counter's track */
};

struct mark {
	struct thread *thread;
	enum source source;
	int64_t time_ns;
	const char *name;
	double value; /* NaN if the marker has no value */
	enum atrace_kind kind;
	uint64_t key; /* only for an asynchronous slice */
	bool is_cut;  /* the name was too long */
};

/* A faulty marker becomes an instant that is named after the fault, so that faults are counted. */
void marks_add(struct marks *marks, const struct mark *mark);
/* Ends the thread's open slices. If `fault` is not NULL, each of them counts as that fault. */
void marks_close_all(struct marks *marks, struct thread *thread, enum source source,
		     int64_t time_ns, const char *fault);
void marks_free(struct marks *marks);
