/* What one cell of a lane shows, and what the code that chooses this may use. */
#pragma once

#include "tui/state/selection.h"

struct paint {
	const char *unicode, *ascii; /* If these are NULL, the cell is blank. */
	unsigned style;
	const char *label; /* A text that starts in this cell, or NULL. */
	int label_width;   /* How many cells the label may take. */
	/* The label is a function's name, and is drawn as a box with as much of it as fits. */
	bool is_box;
	bool is_state; /* The cell shows the states of one thread. */
	unsigned band; /* The colour that fills all or most of the cell, or 0. */
	bool runs;     /* The thread ran for most of the cell's time. */
	enum {
		CELL_UNKNOWN = 1,
		CELL_LOST
	} gap;
};

/* It lasts for one screen update. */
struct scene {
	const struct store *store;
	const struct selection *selection;
	struct canvas *canvas;
	int64_t frame_budget_ns;
	struct arena *memory; /* for the texts of labels */
	struct map *matches;  /* remembers which stacks and labels the highlight applies to */
};

static inline struct paint paint_level(double share, unsigned style)
{
	return (struct paint){ level_glyph(share, false), level_glyph(share, true),
			       .style = share > 0 ? style : BORDER };
}

static inline struct paint paint_lost(void)
{
	return (struct paint){ "!", "!", BAD | BOLD, .gap = CELL_LOST };
}

static inline struct paint paint_unknown(const struct scene *scene)
{
	return (struct paint){ scene->canvas->colours ? "░" : "?", "?", BORDER,
			       .gap = CELL_UNKNOWN };
}
