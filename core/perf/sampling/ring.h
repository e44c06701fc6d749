/* One of the kernel's ring buffers: one CPU's records of one stream. */
#ifndef PERF_SAMPLING_RING_H
#define PERF_SAMPLING_RING_H

#include <sys/types.h>

#include "perf/decode/record.h"

enum stream {
	STREAM_EVENTS,
	STREAM_SAMPLES,
	STREAM_SPARE,
	STREAM_TASKS,
	STREAM_COUNT
};

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
	const char *data;
	size_t size_bytes;
};

/* The attributes that all our events share. */
struct perf_event_attr attr_common(void);
/* An event that counts nothing, and so is permitted wherever any is. */
struct perf_event_attr attr_dummy(void);
/* A descriptor, or a negative errno. */
int attr_open(const struct perf_event_attr *attr, pid_t tid, int cpu);
int attr_open_in(const struct perf_event_attr *attr, pid_t tid, int cpu, int leader_fd,
		 unsigned long flags);

/* How large a stream's rings may be, within the memory that we may lock. */
size_t ring_budget_bytes(enum stream stream, size_t cpus);
/* Takes a smaller size if it must. -EPERM if no memory at all may be locked. */
int ring_open(struct ring *ring, int cpu, size_t size_bytes);
void ring_close(struct ring *ring);

#endif
