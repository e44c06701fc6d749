/* Turns whatever the user has named into a regular file that is neither compressed nor in UTF-16.
 */
#pragma once

#include "base/system.h"
#include "binary/bytes.h"

struct input {
	int fd; /* the caller's, or that of a temporary file */
	bool is_temporary;
	struct buffer head; /* the first bytes, by which the format is told */
	const char *damage; /* why the contents end early, or NULL */
};

/*
 * Opens a file, or "-". A pipe is copied to a temporary file, but since it may never end, only if
 * its first bytes are worth reading. The caller closes *fd, after a failure too.
 */
int input_open(const char *path, bool (*is_worth_reading)(struct bytes head), int *fd,
	       struct error *error);
/* Set `fd` first, and call input_close afterwards. */
int input_unpack(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);
