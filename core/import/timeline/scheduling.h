/* Plays a trace's events about threads into the thread-state machine. */
#pragma once

#include "import/timeline/tasks.h"

/* Set `tasks`, and zero the rest. */
struct trace_scheduling {
	struct known_tasks *tasks;
	uint32_t types;       /* a bit for each type of event that the trace has */
	uint32_t estimated;   /* a bit for each state that the trace itself calls an estimate */
	VEC(int32_t) running; /* by CPU: a tid, 0 for the idle task, or NO_TID */
	int32_t cpus;
	int64_t last_ns;   /* of the last switch or wake-up */
	bool knows_births; /* it has task_newtask, so sched_process_fork only repeats that */
};

/* Gives the importer a state machine if the trace has any use for one, and notes what it lacks. */
void trace_scheduling_begin(struct trace_scheduling *scheduling);
/* Call once all switches and wake-ups have been played. Nothing is known of the time after them. */
void trace_scheduling_end(struct trace_scheduling *scheduling, int64_t time_ns);
void trace_scheduling_play(struct trace_scheduling *scheduling, const struct event *event);
