/* A row of the view processes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HISTORY_CELLS 15

struct process_row {
	int64_t pid;
	const char *comm, *unit;
	double resident, cpu_pct;
	int64_t running_ns, runnable_ns, threads;
	/* These describe the end of the range. */
	int64_t ppid, nice;
	int64_t total_cpu_ns; /* since the process began, even if that was before the run */
	const char *user, *state, *command;
	/* In a few words: its top function, what it waits for, or "idle". */
	const char *activity;

	/* These have no columns. */
	uint32_t id; /* the store's */
	int64_t blocked_ns;
	const char *function; /* set if the activity is a function */
	double function_pct;  /* that function's share of the process's samples */
	bool is_held_up;      /* set if the activity is a wait */
	/* Only for the screen: the cores in use in each part of the history, or NaN. */
	float history[HISTORY_CELLS];
	int depth; /* for the code that arranges the rows as a tree */
};
