/* Marks where the chosen function, wait, marker or path occurred in a lane. [holds the read lock]
 */
#pragma once

#include "tui/lanes/cell.h"
#include "tui/lanes/lane.h"

/* Paints over the cells in which it occurred. */
void highlight_paint(const struct scene *scene, const struct lane *lane, struct paint *cells);
/* Returns a cell that it fills wholly. */
struct paint highlight_cell(const struct canvas *canvas);
