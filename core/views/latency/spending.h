/*
 * Adds up what threads spent some stretches of time on: which stacks ran, what they waited for, and
 * how long they waited for a CPU. [holds the read lock]
 */
#pragma once

#include "query/stacks/stack_reader.h"
#include "query/view.h"

struct cause {
	const char *state; /* "running", "runnable", "sleeping", or a kind of wait */
	uint32_t stack;    /* 0 if it is not known */
	uint32_t label;    /* the object of a wait */
	double ns;
};

/*
 * Start with spending_new, add the stretches, and call spending_finish before you read the causes.
 */
struct spending {
	const struct store *store;
	const char *clock; /* the name of the sampled event, or NULL if that is not a clock */
	GROUPS(struct cause) causes;
	double running_ns, runnable_ns, asleep_ns;
	double sampled_ns, waits_ns; /* what the causes have so far */
	bool has_states, failed;
};

struct spending spending_new(const struct store *store, const struct query *query);
void spending_add(struct spending *spending, const struct task *thread, int64_t from_ns,
		  int64_t to_ns);
/* Shares the running time out among the samples, and adds the time that nothing explains. */
void spending_finish(struct spending *spending);
void spending_free(struct spending *spending);

/* One stretch of one thread, and where most of its time went. A row calls this member `stretch`. */
struct stretch_cells {
	struct task_cells task;
	int64_t start_ns, duration_ns;
	int64_t running_ns, runnable_ns, waiting_ns;
	const char *cause;  /* the state or the kind of wait that took the most time */
	const char *object; /* of that wait */
	const char
		*function;  /* the program's innermost function that has nearly all of that time */
	const char *caller; /* of that function; it has no column */
	const char *stack;  /* the one that has the most of that time */
};

#define STRETCH_COLUMN(member, ...) NAMED_COLUMN(#member, stretch.member, __VA_ARGS__)
#define STRETCH_TASK_COLUMNS                                                                 \
	NAMED_COLUMN("pid", stretch.task.pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),         \
		NAMED_COLUMN("tid", stretch.task.tid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID), \
		NAMED_COLUMN("comm", stretch.task.comm, TEXT, COLUMN_KEY)
#define STRETCH_TIME_COLUMNS STRETCH_COLUMN(start_ns, MOMENT), STRETCH_COLUMN(duration_ns, DURATION)
#define STRETCH_STATE_COLUMNS                                                        \
	STRETCH_COLUMN(running_ns, DURATION), STRETCH_COLUMN(runnable_ns, DURATION), \
		STRETCH_COLUMN(waiting_ns, DURATION)
#define STRETCH_CAUSE_COLUMNS                                                     \
	STRETCH_COLUMN(cause, TEXT), STRETCH_COLUMN(function, TEXT, COLUMN_WIDE), \
		STRETCH_COLUMN(object, TEXT, COLUMN_WIDE),                        \
		STRETCH_COLUMN(stack, TEXT, COLUMN_FOR_SCRIPTS)

/* Gives cells in which all but the task and the time are unknown. */
struct stretch_cells stretch_cells_of(const struct task *task, int64_t start_ns,
				      int64_t duration_ns);
/* Fills in the rest, with texts that lie in the table's memory. The reader need not have walked. */
void stretch_explain(struct stretch_cells *stretch, struct stack_reader *reader,
		     struct table *table);
/* Sets the function, its caller and the stack from one stack alone. */
void stretch_set_stack(struct stretch_cells *stretch, struct stack_reader *reader, uint32_t stack,
		       struct table *table);
