/* The two lines at the bottom of the screen: the status line and the bar of function keys. */
#pragma once

#include "tui/state/viewport.h"
#include "tui/widgets/ui.h"

/*
 * The status line shows the open prompt, or else the message, or else the description. The hints
 * fill its remaining room, the first at the right. A long message covers the function keys.
 */
void footer_draw(struct ui *ui, struct rect area, const struct viewport *view,
		 const char *description, const struct hint *hints);
