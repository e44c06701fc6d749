/* Works out what a full ring has lost, and when, and tells the clients. [collector] */
#pragma once

#include "perf/sampling/clients.h"

struct losses;

/* The arguments must outlive the result, which is freed with free(). NULL if memory ran out. */
struct losses *losses_new(const struct perf_context *context, struct events *events,
			  struct clients *clients);
/* Call for every record, in time order. */
void losses_on_record(struct losses *losses, size_t slot, const struct perf_event_header *header,
		      int64_t time_ns);
/* Tells the clients of a stream that records may be missing in this time. */
void losses_announce(struct losses *losses, enum stream stream, int64_t from_ns, int64_t until_ns);
/* Reports the losses that the kernel has not reported yet. Call after emptying the rings. */
void losses_settle(struct losses *losses);
