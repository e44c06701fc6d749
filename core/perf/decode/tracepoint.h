/* The ids and field layouts of tracepoints, from tracefs. No mount is left behind. */
#ifndef PERF_DECODE_TRACEPOINT_H
#define PERF_DECODE_TRACEPOINT_H

#include <stdbool.h>

#include "base/error.h"

struct tracepoint;

/* A descriptor of tracefs's root, or a negative errno. */
int tracefs_open(void);
/* Calls `visit` with each "system:name". */
void tracefs_list(int tracefs_fd, void (*visit)(void *user, const char *name), void *user);

/* -ENOENT if this kernel has no such tracepoint. */
int tracepoint_open(int tracefs_fd, const char *name, struct tracepoint **out);
/* From the text of its format file. */
int tracepoint_parse(const char *format, struct tracepoint **out);
void tracepoint_close(struct tracepoint *tracepoint);
uint64_t tracepoint_id(const struct tracepoint *tracepoint);
bool tracepoint_field(const struct tracepoint *tracepoint, const char *name, uint32_t *offset,
		      uint32_t *size_bytes);

#endif
