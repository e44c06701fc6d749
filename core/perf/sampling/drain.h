/*
 * The rings, and the thread that copies them into a queue. That thread does nothing else, because a
 * ring holds only milliseconds of stacks and the collector can be busy for longer. When the queue
 * is long, the thread drops the copies of stacks. When the queue is full, the thread leaves the
 * rings alone, and the kernel counts what is lost. [collector]
 */
#pragma once

#include "base/procfs.h"
#include "perf/sampling/ring.h"
#include "perf/sampling/stack_tops.h"

/* A record that the drain adds: the ring was full from the previous record until `until_ns`. */
#define RECORD_RING_FULL 0x10000

struct ring_full_record {
	struct perf_event_header header;
	int64_t until_ns;
	struct record_origin origin;
};

struct drain;

/* The list of CPUs must outlive the drain. */
int drain_new(const id_list *cpus, struct drain **out);
void drain_free(struct drain *drain);

/* This descriptor is readable when the queue is long, and should be taken at once. */
int drain_fd(const struct drain *drain);
/* Opens the stream's rings unless they are open. Returns the size of the smallest, or an error. */
ssize_t drain_open_rings(struct drain *drain, enum stream stream);
/* Returns the descriptor to which events redirect their output for a slot. */
int drain_ring_fd(const struct drain *drain, size_t slot);
/*
 * Tells the drain the fields of the samples with this id, so that it can copy only the used part of
 * each stack. A `sample_type` of 0 makes it forget the id.
 */
void drain_describe(struct drain *drain, uint64_t id, uint64_t sample_type);
/* Gives what drain_describe was told, or 0. [any thread] */
uint64_t drain_sample_type(struct drain *drain, uint64_t id);
/* Gives the table by which the drain shortens copies of stacks. */
struct stack_tops *drain_stack_tops(struct drain *drain);

/*
 * Only one thread can be woken by a ring. So the drain stops waiting for a lent ring, but still
 * empties it, and the borrower must call drain_hurry when it fills. The ring may not be open.
 */
struct ring drain_lend_ring(struct drain *drain, size_t slot);
void drain_take_rings_back(struct drain *drain);
/* Has the rings emptied now. [any thread] */
void drain_hurry(struct drain *drain);

enum backlog {
	BACKLOG_SMALL,
	BACKLOG_LARGE,
	/* It has a record that is no sample, or several copies that may cut their stack. */
	BACKLOG_URGENT
};

/* Says what drain_take would give. */
enum backlog drain_backlog(struct drain *drain);
/*
 * Replaces the contents of `records`, which has one buffer for each slot, with all that has come.
 * Returns the time up to which the records are complete. That is a moment ago, or with `now` the
 * present. *has_dropped_stacks says whether a long queue has ever cost a sample its copy of the
 * stack.
 */
int64_t drain_take(struct drain *drain, struct buffer *records, bool now, bool *has_dropped_stacks);
