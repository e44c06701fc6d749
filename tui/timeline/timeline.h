/*
 * Draws the upper half of the screen: the overview, the ruler, the lanes and their legend.
 * [holds the read lock]
 */
#pragma once

#include "tui/lanes/lanes.h"
#include "tui/widgets/layout.h"

struct timeline {
	const struct store *store;
	const struct selection *selection;
	struct lanes *lanes;
	struct canvas *canvas;
	const struct layout *layout;
	bool has_focus;
	int64_t frame_budget_ns;
};

void timeline_draw(const struct timeline *timeline);
