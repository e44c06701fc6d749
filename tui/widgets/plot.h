/* A counter over time, several rows high. [holds the read lock] */
#ifndef TUI_WIDGETS_PLOT_H
#define TUI_WIDGETS_PLOT_H

#include "tui/screen.h"

/* The first row is its title. Its columns are those of the lanes, if the time is that in sight. */
void plot_draw(struct screen *screen, const struct track *track, unsigned style, struct rect area);

#endif
