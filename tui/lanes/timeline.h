/*
 * Draws the upper half of the screen: the ruler, the lanes and their legend. [holds the read lock]
 */
#pragma once

#include "tui/lanes/lanes.h"
#include "tui/widgets/layout.h"

struct timeline {
	const struct store *store;
	const struct viewport *view;
	struct span baseline;
	struct lanes *lanes;
	struct canvas *canvas;
	const struct layout *layout;
	bool has_focus;
};

void timeline_draw(const struct timeline *timeline);
