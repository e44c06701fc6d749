/* Finds out from debug information where a function was inlined. [collector] */
#pragma once

#include "probes/files.h"

/*
 * Appends the callers, such as "parse (main.c:12) and 2 more", if the file has inlined a function
 * of this name. Returns whether it has. The search gives up at the deadline.
 */
bool inlined_describe(struct probe_files *files, struct probe_file *file, const char *function,
		      int64_t deadline_ns, struct buffer *out);
