/* Reads the list of tracepoints, and their formats, from tracefs. No mount is left behind. */
#pragma once

#include "base/buffer.h"

#define TRACEFS_PATH_BYTES 256

/* Returns a descriptor of the root folder of tracefs, or a negative errno. */
int tracefs_open(void);
/* Calls `visit` with the name of each tracepoint, as "system:name". */
void tracefs_list(int tracefs_fd, void (*visit)(void *user, const char *name), void *user);
/* Writes the path of one of a tracepoint's files. Returns false if the name is malformed. */
bool tracefs_path(const char *name, const char *file, char path[TRACEFS_PATH_BYTES]);
/* Appends a tracepoint's format file. Returns -ENOENT if this kernel has no such tracepoint. */
int tracefs_read_format(int tracefs_fd, const char *name, struct buffer *format);
