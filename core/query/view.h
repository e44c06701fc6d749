/* A view is one kind of answer: it turns a query into a table. views/views.h lists them all. */
#pragma once

#include "query/query.h"
#include "query/table.h"

/* The kinds of filter. */
#define FILTER_TASKS 1U
#define FILTER_CODE 2U
#define FILTER_CPUS 4U
#define FILTER_PERCENT 8U
#define FILTER_OBJECTS 16U
#define FILTER_RUNNING 32U
#define FILTER_SAMPLES (FILTER_TASKS | FILTER_CODE | FILTER_CPUS | FILTER_PERCENT | FILTER_RUNNING)

struct view {
	const char *name;
	const char *description;
	unsigned filters; /* the kinds that it can apply; the user gets a note about any other */
	/*
	 * The roles of the tracks whose notes and losses concern it, with commas between. NULL for
	 * all.
	 */
	const char *roles;
	/*
	 * Fills a zeroed table, and marks it as failed if memory runs out. It must do no I/O.
	 * [holds the read lock]
	 */
	void (*run)(const struct store *store, const struct query *query, struct table *table);
	bool has_counter_notes; /* It shows the notes that have the role LANETOP_ROLE_COUNTERS. */
	bool is_listing; /* Its rows are in the order of the code, so only --limit cuts them off. */
	/* Optional: completes the table after the lock has been released. It may do I/O. */
	void (*finish)(const struct query *query, struct table *table);
};

/* The columns that say which thread or process a row is about. A row calls this member `task`. */
struct task_cells {
	int64_t pid, tid;
	const char *comm;
	uint32_t id; /* the store's id of the task, or 0; it has no column */
};

#define TASK_COLUMNS_WITH(flags)                                                               \
	NAMED_COLUMN("pid", task.pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID | (flags)),         \
		NAMED_COLUMN("tid", task.tid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID | (flags)), \
		NAMED_COLUMN("comm", task.comm, TEXT, COLUMN_KEY | (flags))
#define TASK_COLUMNS TASK_COLUMNS_WITH(0)

/* The cells are unknown if the task is NULL. */
static inline struct task_cells task_cells(const struct task *task)
{
	return task ? (struct task_cells){ task->def.pid,
					   known_if(task_is_thread(task), task->def.tid),
					   task->def.name, task->def.id }
		    : (struct task_cells){ UNKNOWN, UNKNOWN, NULL, 0 };
}
