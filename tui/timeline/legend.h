/* The line under the lanes, which says what their colours or letters mean. */
#pragma once

#include "tui/lanes/cell.h"
#include "tui/lanes/lanes.h"

/* `gaps` has a bit for each kind of gap that the lanes show. [holds the read lock] */
void legend_draw(struct pen pen, const struct scene *scene, struct lanes *lanes, unsigned gaps);
