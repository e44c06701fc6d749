/*
 * Loads a recording into a new store. If the file is cut short or damaged, that is not an error:
 * the store gets a gap and a note. No other thread has the store yet, so this takes no lock.
 */
#pragma once

#include "base/error.h"
#include "store/store.h"

struct reader_options {
	size_t limit_bytes;
	bool demangle;
	/* If the file is too large for the limit, only this range is loaded. */
	int64_t from_ns, to_ns;
	/* Optional: is called after each chunk. */
	void (*progress)(void *user, int64_t done_bytes, int64_t all_bytes);
	void *user;
};

/* `path` is only for messages. The caller frees the store, and closes the descriptor. */
int reader_load(int fd, const char *path, const struct reader_options *options, struct store **out,
		struct error *error);
