/*
 * The event of wake-ups is on whole CPUs, since any task can wake the target. So it also reports
 * the wake-ups of other programs, such as a server's clients, and their wakers pay for each record.
 * This finds the other threads that are woken most often, so that the kernel can leave them out. A
 * zeroed filter leaves nothing out. [collector]
 */
#pragma once

#include "target/target.h"

#define MOST_FILTERED_THREADS 16
#define WAKE_FILTER_TEXT_BYTES (MOST_FILTERED_THREADS * sizeof("&&pid!=2147483647"))

struct wake_filter {
	uint32_t version; /* changes whenever the threads do */
	int32_t tids[MOST_FILTERED_THREADS];
	size_t count;
	struct map wake_ups; /* by tid: how many there have been since `counted_ns` */
	int64_t counted_ns, changed_ns;
};

void wake_filter_free(struct wake_filter *filter);
/* Counts a wake-up of a thread that is not the target's. */
void wake_filter_count(struct wake_filter *filter, int32_t tid);
void wake_filter_update(struct wake_filter *filter, const struct target *target, int64_t now_ns);
/* Writes the filter in the kernel's language. The text is empty if nothing is left out. */
void wake_filter_format(const struct wake_filter *filter, char text[WAKE_FILTER_TEXT_BYTES]);
