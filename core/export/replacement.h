/* A printed file that takes the place of the old one only once it is whole. */
#ifndef EXPORT_REPLACEMENT_H
#define EXPORT_REPLACEMENT_H

#include <stdio.h>

#include "base/buffer.h"

struct replacement {
	FILE *out;
	const char *path;
	struct buffer place, temporary; /* the second is empty where the file is written directly */
	bool is_begun;
};

/* Where no file can be made beside it, or it is a pipe or a device, it is written directly. */
int replacement_open(struct replacement *replacement, const char *path);
/* Call before the first write. */
void replacement_begin(struct replacement *replacement);
/* Puts what has been written in its place. What is written afterwards is appended there. */
int replacement_commit(struct replacement *replacement);
/* Drops what was never committed. */
int replacement_close(struct replacement *replacement);

#endif
