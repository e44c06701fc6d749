/*
 * The list of lanes on the screen: which are shown, which is current, and which the user has
 * folded, pinned or filtered out. Except for lanes_new and lanes_free, call these functions with
 * the store's read lock held, and call lanes_build first each time that you take the lock.
 */
#pragma once

#include "tui/lanes/lane.h"
#include "tui/state/selection.h"

struct lanes;

struct shown_lane {
	const struct lane *lane;
	bool pinned;   /* This is the copy of a pinned lane at the top of the list. */
	int row, rows; /* A tall lane is shown in several rows. Row 0 is the top one. */
};

/* Returns NULL if memory ran out. */
struct lanes *lanes_new(const struct store *store, const struct selection *selection);
void lanes_free(struct lanes *lanes);
/*
 * Rebuilds the lanes from the store. On a taller screen, more groups start open. A live view gets a
 * new order only for drawing, so that a key or a click acts on the lane that the user sees.
 */
void lanes_build(struct lanes *lanes, int screen_height, bool is_for_drawing);
/* Empties the list. Call this in place of lanes_build if no lane is needed. */
void lanes_forget(struct lanes *lanes);
/* Scrolls so that the current lane is among `height` visible rows. */
void lanes_fit(struct lanes *lanes, int height);

/*
 * Returns how many rows the lanes ask for. That shrinks only when the user folds or filters, so
 * that the divider does not move whenever a thread ends.
 */
int lanes_rows_wanted(const struct lanes *lanes);
const struct list *lanes_list(const struct lanes *lanes);
/* Returns the filter on lane names, which the caller may edit. It has TYPED_BYTES bytes. */
char *lanes_filter(struct lanes *lanes);
/* Returns NULL if there are no lanes. */
const struct lane *lanes_current(const struct lanes *lanes);
/*
 * Returns the lane on a visible row, or NULL. Pinned lanes stay in place while the others scroll.
 */
const struct shown_lane *lanes_at(const struct lanes *lanes, int row, bool *is_current);

/* Moves, folds or pins. Returns false for any other action. */
bool lanes_act(struct lanes *lanes, enum action action);
/*
 * Selects the lane on a visible row. A click on the name of the current lane folds or unfolds it.
 */
void lanes_click(struct lanes *lanes, int row, bool is_on_name);
/* Makes a lane current. The groups that hide it are unfolded, until the next such jump. */
void lanes_go_to(struct lanes *lanes, uint64_t key);
/* Goes to the next lane whose name contains the text. Returns false if there is none. */
bool lanes_find(struct lanes *lanes, const char *text, int direction);
