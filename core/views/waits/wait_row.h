/*
 * The row of the views waits, holders, locks, deadlocks and lock_threads. Each shows some of its
 * members.
 */
#pragma once

#include "views/views.h"
#include "views/waits/purposes.h"

/* The user-mode part of a stack, for code that needs its frames one by one. */
struct call_path {
	const struct call_path_frame {
		const char *name;
		/* It is a named function of the program, and is not start-up code. */
		bool is_own_code;
	} * frames;   /* innermost first */
	size_t depth; /* 0 if the stack is not known */
	size_t site;  /* the index of the call site; `depth` if it is not among the frames */
};

struct wait_row {
	struct task_cells task; /* the waiter or the holder; for a lock, its process */
	const char *kind;       /* "mutex", "io", ... */
	const char *object;     /* its name, or else its address */
	const char *address;
	uint64_t address_value; /* 0 if there is none, or more than one */
	const char *site, *line, *stack;
	struct call_path path;
	int64_t wait_ns; /* For a holder, this is the waiting that it is blamed for. */
	int64_t waits, max_wait_ns;
	int64_t asleep_ns; /* the part before the wake-ups; 0 for an idle wait */
	int64_t threads, idle;
	enum wait_purpose purpose;
	const char *wrapper, *holder_waits_for; /* see struct untracked_lock */
	/* of all waiting for the lock; for a lock, the share of its worst holder */
	double share_pct;
	/* If many threads share the blame, this is unknown, and `holder` says how many. */
	int64_t holder_tid;
	const char *holder, *holder_site;
	int64_t cycle, start_ns; /* of a deadlock */
	const char *relation;    /* "holder" or "waiter" */
	bool is_holder;
	bool is_join; /* The thread waits for another thread to end. */
};

#define WAIT_COLUMNS \
	COLUMN(wait_ns, DURATION), COLUMN(waits, INTEGER), COLUMN(max_wait_ns, DURATION)
#define STACK_COLUMNS                                                \
	COLUMN(address, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),      \
		COLUMN(line, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS), \
		COLUMN(stack, TEXT, COLUMN_FOR_SCRIPTS)

/* This view is only for the screen: the holders of the chosen locks, and then their waiters. */
extern const struct view view_lock_threads;
