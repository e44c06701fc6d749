/* Shows a pane's table: columns that fit the width, sorting, a filter, and a current row. */
#ifndef TUI_WIDGETS_GRID_H
#define TUI_WIDGETS_GRID_H

#include "tui/screen.h"

struct grid_column {
	const char *name; /* the table's; a column that the table lacks is left out */
	const char *heading;
	int width;       /* the least */
	int stretch;     /* its part of the room that is left */
	int least_width; /* of a screen that shows it */
	unsigned style;
	/* Optional. A painted column is not sorted by. */
	void (*paint)(struct pen *pen, const struct table *table, size_t row);
	bool if_for_people; /* left out if the table keeps it for scripts */
};

struct grid {
	const struct grid_column *columns;
	size_t count;
	const char *usual_sort; /* the column that the view sorts by, or NULL */
	const char *nothing;    /* said when there are no rows */
	bool in_order;          /* the rows' order has a meaning, so they are not sorted */
};

/* changes.c: takes the place of a pane's own grid while there is a baseline. */
extern const struct grid grid_of_changes;

/* branches.c: for a table that is a tree. */
bool branches_are_in(const struct table *table);
/* The row that is shown after this one. */
size_t branches_next(struct screen *screen, const struct table *table, size_t row);
void branches_fold(struct screen *screen, const struct table *table, size_t row,
		   enum action action);
void branches_put_lead(struct screen *screen, struct pen *pen, const struct table *table,
		       size_t row);

void grid_draw(struct screen *screen, const struct grid *grid, struct rect area);
/* The first rows of any table, as they come. */
void grid_draw_top(struct screen *screen, const struct grid *grid, const struct table *table,
		   struct rect area);
bool grid_act(struct screen *screen, const struct grid *grid, enum action action);
bool grid_find(struct screen *screen, int direction);
void grid_click(struct screen *screen, const struct grid *grid, int row, int x);
/* The table and its current row; NULL if there is none. */
const struct table *grid_current(struct screen *screen, size_t *row);

#endif
