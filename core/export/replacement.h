/*
 * Writes an output file under a temporary name, and replaces the old file only once the new one is
 * complete.
 */
#pragma once

#include "base/buffer.h"

struct replacement {
	FILE *out;
	const char *path;
	struct buffer place, temporary; /* `temporary` is empty if the file is written directly. */
	bool is_begun;
};

/* The file is written directly if it is a pipe or a device, or if its folder cannot be written. */
int replacement_open(struct replacement *replacement, const char *path);
/* Call before the first write. */
void replacement_begin(struct replacement *replacement);
/* Gives the file its real name. Whatever is written afterwards is appended to it. */
int replacement_commit(struct replacement *replacement);
/* Removes the temporary file if it was never committed. */
int replacement_close(struct replacement *replacement);
