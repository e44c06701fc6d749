/* Shows a table as a grid: columns that fit the width, sorting, a filter and a current row. */
#pragma once

#include "tui/terminal/canvas.h"
#include "tui/widgets/list.h"
#include "views/views.h"

/* What a column's `paint` function gets. */
struct grid_cell {
	const struct table *table;
	const void *row;
	double value; /* The cell's number, or NaN if it is unknown or a text. */
};

struct grid_column {
	size_t offset; /* A member of the row. If the table has no column for it, it is left out. */
	const char *heading;
	int width;            /* The smallest width. */
	int stretch;          /* This column's weight when the spare width is shared out. */
	int min_screen_width; /* On a narrower screen, the column is left out. */
	unsigned style;
	/* Optional: draws the cell in place of its value. */
	void (*paint)(struct pen *pen, struct grid_cell cell);
	/* Optional: gives the text to show for the value. */
	struct label (*label)(struct grid_cell cell);
	bool is_sortable; /* The user can sort by it although it has `paint`. */
	bool is_nested;   /* In a tree, the column is indented, and shows which rows are folded. */
	bool is_function; /* The text is a function's name, which is shortened. */
	bool is_optional; /* The column is left out if the table marks it COLUMN_FOR_SCRIPTS. */
};

/* A row's place in a tree, in which each row comes before its children. */
struct branch_place {
	uint64_t
		id; /* It stays the same when the table changes, so that the branch stays folded. */
	int64_t depth;
	bool starts_open;
};

/* How the table of one view is shown. */
struct grid_format {
	const struct view *view;
	const struct grid_column *columns;
	size_t count;
	const char *empty_text; /* Shown when the table has no rows. */
	size_t default_sort; /* The offset of the member that the view sorts by, or 0 for none. */
	bool keeps_order;    /* The order of the rows has a meaning, so it cannot be changed. */

	/* These are optional. */
	/* With this, the row that the user has chosen stays current when the order changes. */
	uint64_t (*row_id)(const void *row);
	/* With this, the table is shown as a tree. */
	struct branch_place (*place)(const void *row);
	/* Puts the rows in their final order, after they have been sorted. */
	void (*arrange)(struct table *table);
};

/* Fills in the members `columns` and `count` of a format. */
#define GRID_COLUMNS(array) array, COUNT_OF(array)

struct grid {
	/* Set these two before each use. The table is NULL while there is none to show. */
	struct grid_format format;
	struct table *table;

	struct list list;
	char filter[TYPED_BYTES];
	int sort; /* 1 + the index of the column to sort by, or 0 for the view's own order. */
	bool inverted;
	uint64_t chosen;  /* The id of the row that the user has chosen, or 0. */
	struct map folds; /* Maps each branch that the user has folded or opened to 0 or 1. */
};

/* Sorts the table, if it is set. Call this before any of the functions below. */
void grid_arrange(struct grid *grid);
/* Draws the table, which must be set. Returns false if there is no row to draw. */
bool grid_draw(struct grid *grid, struct canvas *canvas, struct rect area, bool has_focus);
/* Moves, sorts or folds. `width` is that of the grid. Returns false for any other action. */
bool grid_act(struct grid *grid, enum action action, int width);
/* Moves to the next row that contains the text. Returns false if there is none. */
bool grid_find(struct grid *grid, const char *text, int direction);
/*
 * Selects a row, or sorts by a column if the click is on the headings (row 0). Returns whether the
 * click was on the row that was current already.
 */
bool grid_click(struct grid *grid, int row, int x, int width);
/* Makes the current row stay current when the order changes, as if the user had moved to it. */
void grid_keep_current(struct grid *grid);
/* Returns the current row, or NULL if there is none. */
const void *grid_current(const struct grid *grid);

/* Helpers for code that shows rows. */

/* Returns the text of the number at an offset in one of a table's rows. */
struct label row_label(const struct table *table, const void *row, size_t offset);
/* Returns the index of the first row after the descendants of a row of a tree. */
size_t grid_branch_end(const struct grid *grid, size_t row);

static inline double number_or_nan(int64_t value)
{
	return value == UNKNOWN ? NAN : (double)value;
}
