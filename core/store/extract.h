/*
 * Copies a range of a store into a series of batches that stand alone. The batches define only what
 * the range uses, under new ids. The caller may release the store's lock between two batches.
 */
#pragma once

#include "store/store.h"

struct extract;

/*
 * Adds the tasks, tracks, gaps, notes and facts to an empty batch, which every later call fills
 * too. The range must lie inside the store's. Returns NULL if memory ran out. [holds the read lock]
 */
struct extract *extract_new(const struct store *store, int64_t from_ns, int64_t to_ns,
			    struct batch *batch);
void extract_free(struct extract *extract);

/*
 * Adds the next few megabytes to the batch, and returns false if they are the last. Clear the batch
 * between two calls. The batch's begin_ns is where the previous batch ended, unless the store has
 * evicted time that was not copied yet. Make the first call under the same lock as extract_new.
 * [holds the read lock]
 */
bool extract_next(struct extract *extract);
