/*
 * Events that are counted and not sampled. Each owner has one set of them. The functions that take
 * an owner are those of lanetop/counts.h. [collector]
 */
#pragma once

#include <lanetop/counts.h>

#include "perf/events/context.h"

struct counting;

/* When the readings are taken, and who gets them. */
struct count_delivery {
	int64_t time_ns;
	void (*callback)(void *user, const struct lanetop_reading *reading);
	void *user;
};

/* The context must outlive the result. Returns NULL if memory ran out. */
struct counting *counting_new(const struct perf_context *context);
/* Every owner's counters must have been closed. */
void counting_free(struct counting *counting);

int counting_add(struct counting *counting, uint32_t owner, const char *name, uint32_t flags,
		 struct lanetop_counted *result, struct error *error);
int counting_start(struct counting *counting, uint32_t owner, uint32_t flags, struct error *error);
/* With `ended`, reads only that thread, for the last time. */
void counting_read(struct counting *counting, uint32_t owner, const struct thread *ended,
		   struct count_delivery delivery);
void counting_close(struct counting *counting, uint32_t owner);

void counting_enable(struct counting *counting, bool enable);
/*
 * Opens the counters of new threads, where they are counted by thread. Returns when to call again.
 */
int64_t counting_follow(struct counting *counting, int64_t now_ns);
/* Opens the counters of processes that have been added to the target's roots since its start. */
void counting_add_new_roots(struct counting *counting);
/* Replaces the counters of a whole CPU that has been offline. */
void counting_reopen_on_cpu(struct counting *counting, int cpu);
