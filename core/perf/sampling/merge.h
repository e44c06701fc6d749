/* Puts the records of several rings into one time order. */
#ifndef PERF_SAMPLING_MERGE_H
#define PERF_SAMPLING_MERGE_H

#include "base/buffer.h"
#include "perf/decode/record.h"

typedef void record_visitor(void *user, size_t slot, const struct perf_event_header *header,
			    const struct record_origin *origin);

/* Each buffer holds whole records, in time order. -ENOMEM is the only failure. */
int merge_records(const struct buffer *buffers, size_t count, record_visitor *visit, void *user);

#endif
