/*
 * Some kernels report no event while certain tasks run, and so leave out the switch from such a
 * task. This finds those switches, and decides whether sched_switch alone is still accurate enough
 * to say when the target's threads ran. A zeroed struct is ready for use. [collector]
 */
#pragma once

#include "base/map.h"

struct reported_switch {
	int64_t time_ns;
	int32_t previous_tid, next_tid;
	bool is_from_target;
};

struct switch_order {
	const void *event;                   /* the one that is followed, or NULL */
	GROUPS(struct reported_switch) last; /* by CPU */
	/* The running time that may have been missed, less what the time that was seen allows. */
	int64_t doubtful_ns;
	bool is_unreliable;
};

/* Several events can report the same switches. Only the first one that asks is followed. */
bool switch_order_follows(struct switch_order *order, const void *event);
/* Returns true if the switch is from a thread of the target, and the switch to it was left out. */
bool switch_order_add(struct switch_order *order, uint32_t cpu, struct reported_switch reported);
/* Call after a break in the records. It also frees the memory. */
void switch_order_forget(struct switch_order *order);
