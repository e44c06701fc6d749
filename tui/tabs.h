/*
 * Holds one pane of each type, and knows which tab each belongs to. [main thread]
 */
#pragma once

#include "tui/panes/pane.h"

struct tabs;

/* One entry in the row under the tabs. */
struct tab_view {
	struct pane *pane;
	int view;
};

#define MOST_TAB_VIEWS 16

/*
 * Each pane starts as a copy of `shared`, with its own type and state. Returns NULL if memory ran
 * out.
 */
struct tabs *tabs_new(const struct pane *shared);
void tabs_free(struct tabs *tabs);
struct pane *tabs_pane(struct tabs *tabs, const struct pane_type *type);
/* Lets each pane do its I/O. Call this without the store's lock. */
void tabs_poll(struct tabs *tabs);
/* Returns every pane to its view's own order of rows. */
void tabs_reset_sorting(struct tabs *tabs);
/* Returns the first pane that has a table of a view, or NULL. */
const struct pane_type *tabs_for_view(const struct view *view);

/* The rest holds the read lock. */

/* Finds out which panes have data. */
void tabs_update(struct tabs *tabs, const struct store *store);
bool tabs_has_data(const struct tabs *tabs, enum tab tab);
/* Notes that a pane is shown, so that its tab opens with it from now on. */
void tabs_remember(struct tabs *tabs, struct pane *pane);
/* Returns the pane that a tab opens with. */
struct pane *tabs_open(struct tabs *tabs, enum tab tab);
/* Lists a tab's views, and returns how many there are. */
int tabs_views(struct tabs *tabs, enum tab tab, struct tab_view entries[MOST_TAB_VIEWS]);
