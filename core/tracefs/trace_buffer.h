/* Borrows the kernel's top-level trace buffer, the only one that has what apps write. */
#ifndef TRACEFS_TRACE_BUFFER_H
#define TRACEFS_TRACE_BUFFER_H

#include "base/vec.h"
#include "tracefs/undo_log.h"

struct trace_pipe {
	uint32_t cpu;
	int fd;
};

/* A zeroed one holds nothing. */
struct tracing {
	size_t enabled_count;
	bool is_taken;
	int tracefs_fd, lock_fd;
	struct changes changes;
	VEC(struct trace_pipe) pipes;
};

/* These are the requests of trace_service.h. */
int tracing_enable(struct tracing *tracing, const char *name, struct buffer *answer);
void tracing_disable(struct tracing *tracing, const char *name);
int tracing_add_categories(struct tracing *tracing, const char *app);
void tracing_read(struct tracing *tracing, struct buffer *pages);
void tracing_release(struct tracing *tracing);

#endif
