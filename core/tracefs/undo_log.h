/* Changes files of tracefs, and Android's properties, so that even a kill can be undone. */
#ifndef TRACEFS_UNDO_LOG_H
#define TRACEFS_UNDO_LOG_H

#include "base/buffer.h"

struct changes {
	int tracefs_fd, log_fd;
};

/* Undoes what a lanetop that was killed has left. The caller must hold the lock on tracefs. */
int changes_open(struct changes *changes, int tracefs_fd);
/* Undoes all. */
void changes_close(struct changes *changes);

/* A name that starts with "debug." is a property. Its value is appended without the line's end. */
int changes_get(int tracefs_fd, const char *name, struct buffer *value);
int changes_set(struct changes *changes, const char *name, const char *value);

#endif
