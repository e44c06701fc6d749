/*
 * The thread that empties the rings into a queue, and does nothing else: a ring holds only
 * milliseconds of stacks, and the collector can be busy for longer. When the queue is long it
 * drops stack bytes. When it is full it leaves the rings alone, and the kernel counts the loss.
 */
#ifndef PERF_SAMPLING_DRAIN_H
#define PERF_SAMPLING_DRAIN_H

#include "base/buffer.h"
#include "perf/sampling/ring.h"

struct drain;

/* Rings go by slot numbers below `slots`, which the caller chooses. [collector, as is the rest] */
int drain_new(size_t slots, struct drain **out);
void drain_free(struct drain *drain);

/* Readable when there is something to take, and at least every 100 ms. */
int drain_fd(const struct drain *drain);
/*
 * The ring must stay open as long as the drain. A record in it is at most largest_bytes. A spare
 * one gets little room in the queue, and is left to overflow.
 */
int drain_add(struct drain *drain, size_t slot, const struct ring *ring, size_t largest_bytes,
	      bool is_spare);
/* Says how an event's samples are laid out, so their stacks can be shortened. 0 forgets it. */
void drain_describe(struct drain *drain, uint64_t id, uint64_t sample_type);

/*
 * Swaps the queue for `records`, one emptied buffer for each slot, and returns the time up to
 * which it is complete. With `now`, the rings are emptied first.
 */
int64_t drain_take(struct drain *drain, struct buffer *records, bool now);
/* How many samples have lost their stack bytes to a long queue. */
uint64_t drain_stacks_dropped(const struct drain *drain);

#endif
