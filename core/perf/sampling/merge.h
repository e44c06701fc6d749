/* Puts the records of several rings into one time order. */
#pragma once

#include "base/buffer.h"
#include "perf/decode/record.h"

/* `slot` is the index of the buffer that the record came from. */
typedef void record_visitor(void *user, size_t slot, const struct perf_event_header *header,
			    const struct record_origin *origin);

/* Each buffer must hold whole records, in time order. The only possible failure is -ENOMEM. */
int merge_records(const struct buffer *buffers, size_t count, record_visitor *visit, void *user);
