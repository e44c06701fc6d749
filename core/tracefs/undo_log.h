/*
 * Changes settings, and logs their former values in a file first, so that the changes can be undone
 * even after lanetop has been killed. A setting whose name starts with "debug." is one of Android's
 * properties. Any other setting is a file in tracefs. [one thread]
 */
#pragma once

#include "base/buffer.h"

struct undo_log {
	int tracefs_fd, fd;
	char path[64];
};

/* First undoes what a killed lanetop has left. The caller must hold the lock on tracefs. */
int undo_log_open(struct undo_log *log, int tracefs_fd);
/* Undoes all changes, and removes the file. */
void undo_log_close(struct undo_log *log);
int undo_log_set(struct undo_log *log, const char *name, const char *value);

/* Reads the first line of a setting into an empty buffer. */
int setting_read(int tracefs_fd, const char *name, struct buffer *value);
