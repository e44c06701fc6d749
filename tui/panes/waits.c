/*
 * The Waits pane: what the threads waited for, and where in the code, with the waits for work last.
 * Enter shows the call stack.
 */
#include "views/waits/waits.h"
#include "base/text.h"
#include "tui/panes/stack_page.h"

#define ROW struct wait_row

enum {
	IN_TOTAL,
	BY_THREAD
};

static void paint_threads(struct pen *pen, struct grid_cell cell)
{
	const ROW *row = cell.row;
	if (row->threads > 1)
		pen_printf(pen, DIM, "%" PRId64 " ", row->threads);
	pen_put(pen, PLAIN, row->task.comm ? row->task.comm : "threads");
}

static void paint_idle(struct pen *pen, struct grid_cell cell)
{
	pen_put(pen, DIM, ((const ROW *)cell.row)->idle ? "idle" : "");
}

#define TIME_COLUMNS                                                                           \
	{ AT(wait_ns), "WAITED", 8, .style = BOLD }, { AT(idle), "", 4, .paint = paint_idle }, \
		{ AT(waits), "WAITS", 7, .min_screen_width = 70 },                             \
	{                                                                                      \
		AT(max_wait_ns), "LONGEST", 9, .min_screen_width = 100                         \
	}
#define PLACE_COLUMNS                                                     \
	{ AT(kind), "KIND", 9, .min_screen_width = 50, .style = ACCENT }, \
		{ AT(object), "OBJECT", 12, .stretch = 3 },               \
	{                                                                 \
		AT(site), "SITE", 12, 2, 60, .is_function = true          \
	}

static const struct grid_column total_columns[] = {
	TIME_COLUMNS,
	{ AT(task.comm), "THREADS", 10, .stretch = 1, .paint = paint_threads },
	PLACE_COLUMNS,
};

static const struct grid_column thread_columns[] = {
	TIME_COLUMNS,
	{ AT(task.tid), "TID", 7, .min_screen_width = 110, .style = DIM },
	{ AT(task.comm), "THREAD", 10, .stretch = 1 },
	PLACE_COLUMNS,
};

#define NO_WAITS "No thread waited in this time."

static const struct grid_format tables[] = {
	[IN_TOTAL] = { &view_waits, GRID_COLUMNS(total_columns), NO_WAITS,
		       .default_sort = AT(wait_ns) },
	[BY_THREAD] = { &view_waits, GRID_COLUMNS(thread_columns), NO_WAITS,
			.default_sort = AT(wait_ns) },
};

static void ask(const struct pane *pane, struct question *question)
{
	question->query.idle_last = true;
	if (pane->mode == IN_TOTAL)
		memcpy(&question->query.sort, &SORT_WAITS_BY_PLACE, sizeof(question->query.sort));
}

static void follow_link(struct pane *pane, const struct pane_link *link)
{
	text_copy(pane->grid.filter, sizeof(pane->grid.filter), text_or_empty(link->name));
}

const struct pane_type pane_waits = {
	TAB_WAITS,
	{ "All waits", "By thread" },
	PANE_TABLES(tables),
	.needs_track = track_announces_waits,
	.advice = ADVICE_FOR_WAITS,
	.enter = "call stack",
	.open = follow_link,
	.ask = ask,
	.act = stack_page_act,
	.highlight = stack_page_highlight,
	.describe = stack_page_describe,
};
