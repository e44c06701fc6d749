/* Relates the tracks of one thread's nested markers to each other. [holds the read lock] */
#pragma once

#include "store/store.h"

#define DEEPEST_MARKER 64

/* Nested markers have a track for each depth. */
struct nesting {
	size_t depth;                                     /* of the track that it was made for */
	const struct track *by_depth[DEEPEST_MARKER + 1]; /* NULL where there is none */
};

struct nesting nesting_of(const struct track *track);
/*
 * Whether a marker of the same name encloses this one. Its time is then in that name's total
 * already.
 */
bool nesting_has_outer(const struct nesting *nesting, uint32_t label, int64_t time_ns);
