/*
 * The file that a recording goes to. It is made under another name, so that a start that fails
 * leaves the previous recording where it was.
 */
#ifndef RECORDING_DESTINATION_H
#define RECORDING_DESTINATION_H

#include "base/buffer.h"
#include "base/error.h"

struct destination {
	int fd;
	const char *path;        /* "-" is standard output */
	struct buffer place;     /* where it really goes; see outbox.h */
	struct buffer temporary; /* empty for a pipe or a device, and once committed */
	size_t size_bytes;
};

/* Makes the file with mode 0600, and writes the header. Close it in every case. */
int destination_open(struct destination *destination, const char *path, struct error *error);
/* The same without the header, for a copy. */
int destination_open_plain(struct destination *destination, const char *path, struct error *error);
/* Gives it its name. What had that name is kept as NAME.old. */
int destination_commit(struct destination *destination, struct error *error);
int destination_write(struct destination *destination, const void *data, size_t size_bytes,
		      struct error *error);
/* Removes a file that was never committed. */
int destination_close(struct destination *destination, struct error *error);

#endif
