/*
 * Reads tracepoints from the kernel's trace buffer: markers, which perf events never give, and
 * other tracepoints where perf refuses them. They have no stacks. They are put into the form of
 * perf records, so that they can be merged with those of the rings. [collector]
 */
#pragma once

#include "perf/decode/tracepoint.h"
#include "perf/events/context.h"
#include "perf/sampling/ring.h"

/* The type of those records. Lost events are reported by PERF_RECORD_LOST, as in a ring. */
#define RECORD_TRACED 0x10001

struct trace_reader;

/* Returns NULL if memory ran out. */
struct trace_reader *trace_reader_new(const struct perf_context *context);
/* Every tracepoint must have been released. */
void trace_reader_free(struct trace_reader *reader);

/* Turns a tracepoint on, unless it is on already. Every failure is -EACCES. */
int trace_reader_open(struct trace_reader *reader, const char *name, const struct tracepoint **out,
		      struct error *error);
/* Undoes one trace_reader_open. Does nothing for any other tracepoint, or for NULL. */
void trace_reader_release(struct trace_reader *reader, const struct tracepoint *tracepoint);

/* Appends the records up to `horizon_ns` to those of `records` that are STREAM_TRACE_BUFFER's. */
void trace_reader_take(struct trace_reader *reader, struct buffer *records, int64_t horizon_ns);
/* Turns a RECORD_TRACED into the form that plugins get. Returns the id of its tracepoint. */
uint64_t trace_reader_decode(const struct target *target, const struct perf_event_header *header,
			     const struct record_origin *origin,
			     struct lanetop_perf_record *record);
