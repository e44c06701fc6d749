/* Shows the stack of a table's row in place of the pane's grid, until Esc. */
#ifndef TUI_PANES_STACK_PAGE_H
#define TUI_PANES_STACK_PAGE_H

#include "tui/widgets/grid.h"
#include "tui/widgets/lines.h"

/* Leaf first, from "root;...;leaf". The site stands out. */
void lines_add_folded(struct lines *lines, const char *stack, const char *site);

/* As grid_draw and grid_act, but Enter opens the current row's column "stack". */
void stack_grid_draw(struct screen *screen, const struct grid *grid, struct rect area);
bool stack_grid_act(struct screen *screen, const struct grid *grid, enum action action);
void stack_grid_describe(struct screen *screen, struct buffer *out);

#endif
