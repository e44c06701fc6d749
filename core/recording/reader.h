/* Loads a recording into a store. What is cut or damaged becomes a hole and a note, and no error.
 */
#ifndef RECORDING_READER_H
#define RECORDING_READER_H

#include "base/error.h"
#include "store/store.h"

struct reader_options {
	size_t limit_bytes;
	bool demangle;
	int64_t from_ns, to_ns; /* of a file too large for the limit, only this is loaded */
	/* Optional. */
	void (*progress)(void *user, int64_t done_bytes, int64_t all_bytes);
	void *user;
};

/* The caller frees the store. */
int reader_load(int fd, const char *path, const struct reader_options *options, struct store **out,
		struct error *error);

#endif
