/*
 * Holds one pane of each type, knows which one is shown, and draws the line of tabs. [main thread]
 */
#pragma once

#include "tui/panes/pane.h"

struct tabs;

/*
 * Each pane starts as a copy of `shared`, with its own type and state. Returns NULL if memory ran
 * out.
 */
struct tabs *tabs_new(const struct pane *shared);
void tabs_free(struct tabs *tabs);
struct pane *tabs_current(struct tabs *tabs);
void tabs_select(struct tabs *tabs, const struct pane_type *type);
/* Lets each pane do its I/O. Call this without the store's lock. */
void tabs_poll(struct tabs *tabs);
/* Returns every pane to its view's own order of rows. */
void tabs_reset_sorting(struct tabs *tabs);

/* These return NULL if there is no such pane. */
/* Returns the first pane that has a table of a view. */
const struct pane_type *tabs_for_view(const struct view *view);
/*
 * Returns the pane that a digit, or the key for the next or previous tab, leads to.
 * [holds the read lock]
 */
const struct pane_type *tabs_for_action(struct tabs *tabs, enum action action);
/* Returns the pane whose tab was last drawn in a column of the screen. */
const struct pane_type *tabs_at(const struct tabs *tabs, int x);

/* [holds the read lock] */
void tabs_draw(struct tabs *tabs, struct pen pen, bool has_focus);
