/* The help screen, which lists every action with its keys. */
#pragma once

#include "tui/widgets/list.h"
#include "tui/widgets/ui.h"

/* The list holds the scroll position. */
void help_draw(struct ui *ui, struct list *list, struct rect area);
