/*
 * The file that a recording is written to. The file is created under a temporary name, so that a
 * run that fails to start leaves the previous recording where it was.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct destination {
	int fd;
	const char *path;    /* "-" means standard output */
	struct buffer place; /* the path that is really used; see outbox.h */
	/* The temporary name; empty for a pipe or a device, and after the commit. */
	char temporary[PATH_MAX];
	_Atomic size_t size_bytes; /* [any thread] */
};

/* Creates the file with mode 0600, and writes the header. Close it even after a failure. */
int destination_open(struct destination *destination, const char *path, struct error *error);
/* Does the same, but writes no header. This is for copying a whole recording. */
int destination_open_plain(struct destination *destination, const char *path, struct error *error);
/* Gives the file its final name. A file that had this name is kept as NAME.old. */
int destination_commit(struct destination *destination, struct error *error);
int destination_write(struct destination *destination, const void *data, size_t size_bytes,
		      struct error *error);
/* Closes the file. If the file was never committed, it is also removed. */
int destination_close(struct destination *destination, struct error *error);
