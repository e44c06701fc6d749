/* One of the kernel's ring buffers, which holds one CPU's records of one stream. */
#pragma once

#include <lanetop/perf.h>

#include "perf/decode/record.h"

/* Each stream has its own rings, so that a flood in one stream causes no loss in another. */
enum stream {
	STREAM_EVENTS = LANETOP_STREAM_EVENTS,
	STREAM_SAMPLES = LANETOP_STREAM_SAMPLES,
	STREAM_SPARE = LANETOP_STREAM_SPARE,
	STREAM_TASKS,        /* births, names, exits and mappings */
	STREAM_TRACE_BUFFER, /* has no rings: its records come from the kernel's trace buffer */
	STREAM_BPF,          /* the part of STREAM_EVENTS that a BPF program writes */
	STREAM_COUNT
};

/* A slot numbers one stream on one CPU, which is given by its index in perf_context.cpus. */
#define SLOT_OF(stream, cpu_index) ((cpu_index)*STREAM_COUNT + (stream))

/* Returns the stream that plugins have asked for. */
static inline enum stream stream_of_slot(size_t slot)
{
	return slot % STREAM_COUNT == STREAM_BPF ? STREAM_EVENTS
						 : (enum stream)(slot % STREAM_COUNT);
}

struct ring {
	int fd;
	const char *data; /* NULL if the ring is not open */
	size_t size_bytes;
	const __u64 *head;   /* up to where the kernel has written */
	__u64 *tail;         /* up to where we have read */
	size_t prefix_bytes; /* A BPF ring has a header of its own before each record. */
};

/* Returns how large each ring of a stream may be, within the memory that lanetop may lock. */
size_t ring_budget_bytes(enum stream stream, size_t cpus);
/* Takes a smaller size if it must. Returns -EPERM if no memory at all may be locked. */
int ring_open(struct ring *ring, int cpu, size_t size_bytes);
/* Opens a ring to which a BPF program can write records of the same form. */
int ring_open_for_bpf(struct ring *ring, size_t size_bytes);
void ring_close(struct ring *ring);

#define RING_LARGEST_RECORD_BYTES (UINT16_MAX + 1)
/*
 * Returns the record at a position before the head, or NULL if it is still being written. A record
 * that wraps round the end of the ring is copied into `room`, which fits the largest.
 */
const struct perf_event_header *ring_record_at(const struct ring *ring, uint64_t position,
					       void *room);

/*
 * Samples with a copy of the stack are far apart, so each starts with a miss in the caches and in
 * the TLB. This fetches the start of a later record, and the end of the one before it, on the guess
 * that they have the size of the record at `position`.
 */
static inline void ring_prefetch_after(const struct ring *ring, uint64_t position,
				       size_t size_bytes)
{
	uint64_t later = position + 3 * size_bytes - CACHE_LINE_BYTES;
	if (size_bytes > 2 * KIB)
		prefetch(ring->data + (later & (ring->size_bytes - 1)), KIB);
}
