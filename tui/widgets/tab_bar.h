/* The line of tabs, and under it the caption that says what the pane describes. */
#ifndef TUI_WIDGETS_TAB_BAR_H
#define TUI_WIDGETS_TAB_BAR_H

#include "tui/pane_host.h"

/* Ends with NULL. */
extern const struct pane *const all_panes[];

/* The panes that have a tab now. */
size_t tabs_list(struct screen *screen, const struct pane **tabs);
const struct pane *tabs_at(struct screen *screen, int x);
void tabs_draw(struct screen *screen);
/* For a caption: some words, and a function's name, shortened to fit. */
void tabs_put_name(struct pen *pen, const char *lead, const char *name);

#endif
