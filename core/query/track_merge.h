/* Reads the rows of several tracks in one time order. [holds the read lock] */
#ifndef QUERY_TRACK_MERGE_H
#define QUERY_TRACK_MERGE_H

#include "store/store.h"

struct feed {
	const struct track *track;
	struct cursor at;
	int64_t time_ns;   /* of that row */
	enum state before; /* that of its previous row here, or STATE_NONE */
};

/* A zeroed one is empty. Free it with VEC_FREE. */
typedef VEC(struct feed) feed_heap;

/* Starts with the step that is in force at from_ns. False if memory ran out. */
bool feeds_add(feed_heap *feeds, const struct track *track, int64_t from_ns);
/* The feed with the earliest row, if that is before to_ns; or NULL. */
const struct feed *feeds_first(const feed_heap *feeds, int64_t to_ns);
void feeds_advance(feed_heap *feeds);

#endif
