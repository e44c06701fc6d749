/* Decides the order of the threads' lanes, and which threads are idle. [holds the read lock] */
#pragma once

#include "query/query.h"
#include "tui/state/viewport.h"

/* A zeroed ranking is empty. */
struct ranking {
	struct map ranks;        /* Maps a task's id to its rank. A higher rank comes first. */
	struct time_span ranked; /* The time that the ranks describe. */
};

/* The order changes only rarely, so that the lanes stay still long enough to be read. */
void ranking_update(struct ranking *ranking, const struct store *store,
		    const struct viewport *view);
/* Puts the busy threads first, and keeps the threads of a process together. */
void ranking_sort(struct ranking *ranking, const struct task **threads, size_t count);

/* Returns the track of a thread's states if those were collected, or else that of its samples. */
const struct track *thread_main_track(const struct task *thread);
/* Whether the thread hardly ran in a range, and was hardly held up by a lock or by I/O either. */
bool thread_is_idle(const struct store *store, const struct query *range,
		    const struct task *thread);
