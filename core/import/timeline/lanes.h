/*
 * A lane of a trace is where its slices, instants, counters, samples or frames go. It becomes one
 * track, or for slices as many as their nesting and their overlapping need.
 */
#pragma once

#include "import/timeline/tasks.h"

/* The texts are copied. With neither a tid nor a pid, the lane belongs to the machine. */
struct lane_name {
	uint32_t kind; /* a LANETOP_TRACK_ constant */
	const char *name, *role, *unit;
	int32_t pid, tid;
	const char *group; /* optional: a heading that starts folded */
	bool has_cpu;
	uint32_t cpu;
};

/* Set `tasks`, and zero the rest. */
struct trace_lanes {
	struct known_tasks *tasks;
	GROUPS(struct lane *) all;
	struct map counts; /* of lanes, by their owner */
	VEC(struct kept_argument) arguments;
	struct buffer argument_texts;
	uint64_t too_many_lanes, too_deep, too_wide, ends_without_begin;
};

void trace_lanes_free(struct trace_lanes *lanes);
/* Finds or adds a lane. Gives 0, whose events are dropped, if its owner has too many. */
uint32_t trace_lanes_find(struct trace_lanes *lanes, const struct lane_name *name);
/* Adds an argument to a list, which starts as 0. No other list may be begun in between. */
void trace_lanes_add_argument(struct trace_lanes *lanes, uint32_t *list,
			      struct lanetop_argument argument);

/* These are for playing. The `name` of a sample must have become the journal's id of its stack. */
void trace_lanes_play(struct trace_lanes *lanes, const struct event *event);
/* Gives the thread that a lane belongs to, or 0. */
int32_t trace_lanes_tid(const struct trace_lanes *lanes, uint32_t lane);
void trace_lanes_add_notes(const struct trace_lanes *lanes);
