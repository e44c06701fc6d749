/*
 * What the panes of call stacks share. Every row of their tables starts with a struct code_key,
 * which says whether the row is about a function, a module, a thread or a process.
 */
#pragma once

#include "tui/panes/pane.h"
#include "views/cpu/code_key.h"

#define NO_SAMPLES "There are no samples in this time."

/* The grid columns for the members of a code_key. */
#define CODE_AT(member) offsetof(struct code_key, member)
#define CODE_TASK_COLUMNS                                      \
	{ CODE_AT(task.pid), "PID", 7, .style = DIM },         \
		{ CODE_AT(task.tid), "TID", 7, .style = DIM }, \
	{                                                      \
		CODE_AT(task.comm), "THREAD", 15, .stretch = 1 \
	}

/* The flat table of functions. */
extern const struct grid_format function_format;

/* These are for the `place` of a table of the view tree. */
struct branch_place place_top_down(const void *row);
struct branch_place place_bottom_up(const void *row);

/* Draws a percentage of the samples as a bar, whose colour says how large it is. */
void paint_sample_share(struct pen *pen, struct grid_cell cell);
/* Returns the function that a row is about, or NULL. The row may be NULL. */
const char *code_row_function(const struct code_key *row);
/* Filters all panes by what a row is about. Returns whether that added a filter. */
bool code_row_narrow(struct pane *pane, const struct code_key *row);
/*
 * For ACTION_CALLS, ACTION_SOURCE and ACTION_ASSEMBLY, posts a link to the function, unless it is
 * NULL. Returns whether it did. For ACTION_PROBE, it asks for a probe on the function.
 */
bool code_row_open(struct pane *pane, enum action action, const char *function);
/* Adds the name of the event to a caption, unless it is the only event. */
void code_rows_put_event(const struct pane *pane, struct pen *pen);
