/* How the views of stacks are grouped and narrowed. It holds for all panes, and can be undone. */
#ifndef TUI_PANES_CODE_ROWS_H
#define TUI_PANES_CODE_ROWS_H

#include "tui/screen.h"

#define NO_SAMPLES "There are no samples in this time."

/* Sets the sort keys for the grouping that the user has chosen. */
void focus_group(const struct screen *screen, struct query *query, bool is_tree);
void focus_next_group(struct screen *screen);
/* Goes from the stacks on the CPU to those off it, and to both. */
void focus_next_event(struct screen *screen);
void focus_put_event(const struct screen *screen, struct pen *pen);
/* Shows the hotspots of one process, in place of those of the one before. */
void focus_on_process(struct screen *screen, const struct task *process);
/* Shows the functions that ran while this many threads did. */
void focus_on_running(struct screen *screen, int64_t threads);
/* Shows the functions that ran inside the markers of a name. */
void focus_on_marker(struct screen *screen, const char *name);
/* Takes the actions on one row of a view of stacks: to filter to it, or to show its calls or
 * source. */
bool focus_act(struct screen *screen, enum action action, const struct table *table, size_t row);
/* False if there was nothing to undo. */
bool focus_undo(struct screen *screen);
bool focus_is_inlined(const struct table *table, size_t row);
/* The function that a row is about, or NULL. */
const char *focus_function(const struct table *table, size_t row);

#endif
