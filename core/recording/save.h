/* Saves a range of a store as a recording, without holding up the run that fills the store. */
#pragma once

#include "base/error.h"
#include "store/store.h"

struct saved {
	int64_t from_ns, to_ns; /* the range in the file: the one asked for, clipped to the store */
	size_t size_bytes;
	/* The store evicted some rows before the file could take them, so the file has a gap. */
	bool has_gap;
};

/*
 * The file gets only the strings, stacks, tasks and tracks that the range uses. This function takes
 * the read lock itself, to copy a few megabytes at a time, and never holds the lock while it
 * compresses or writes. So the caller must not hold the lock. [any thread]
 */
int recording_save(struct store *store, int64_t from_ns, int64_t to_ns, const char *path,
		   struct saved *saved, struct error *error);
