/*
 * The Concurrency pane: for how long each number of threads ran at the same time. Enter shows the
 * functions that ran during that time.
 */
#include "views/cpu/concurrency.h"
#include "tui/panes/pane.h"

#define ROW struct concurrency_row

static struct label verdict_of(const ROW *row)
{
	if (row->threads == row->cpus)
		return label_printf(row->cpus == 1 ? "the only CPU" : "all %d CPUs",
				    (int)row->cpus);
	if (row->threads <= 1)
		return label_printf(row->threads ? "serial" : "idle");
	return label_printf("%s",
			    row->cpus != UNKNOWN && row->threads > row->cpus ? "exceeds CPUs" : "");
}

static void paint_verdict(struct pen *pen, struct grid_cell cell)
{
	const ROW *row = cell.row;
	pen_put(pen, row->threads == row->cpus ? GOOD : DIM, verdict_of(row).text);
}

/* The part of the bar that stands for overhead, such as spinning, has its own style. */
static void paint_time(struct pen *pen, struct grid_cell cell)
{
	const ROW *row = cell.row;
	double threads = (double)row->threads;
	double wasted = number_or_nan(row->overhead_ns) / (threads * (double)row->running_ns);
	int width = cell.value < 0.5 ? 0 : (int)ceil(cell.value / 100 * pen_room(pen));
	struct pen useful = pen_take(pen, width - (wasted > 0 ? (int)lround(wasted * width) : 0));
	struct pen overhead = pen_take(pen, width - pen_room(&useful));
	unsigned style = threads >= number_or_nan(row->cpus) ? GOOD : threads == 1 ? BAD : WARNING;
	pen_fill(&useful, row->threads ? style : BORDER, "━", "|");
	pen_fill(&overhead, LOCKED, "~", "~");
}

static const struct grid_column columns[] = {
	{ AT(threads), "THREADS", 7, .style = BOLD },
	{ AT(cpus), "", 13, .min_screen_width = 70, .paint = paint_verdict },
	{ AT(running_ns), "RUNNING", 8, .style = BOLD },
	{ AT(running_pct), "", 6, .min_screen_width = 60 },
	{ AT(running_pct), "SHARE OF TIME", 13, 1, .paint = paint_time },
	{ AT(overhead_ns), "OVERHEAD", 8, .min_screen_width = 60, .style = LOCKED },
	{ AT(active_ns), "READY", 8, .min_screen_width = 50 },
};

static const struct grid_format tables[] = { { &view_concurrency, GRID_COLUMNS(columns),
					       "No thread's state is known in this time.",
					       .keeps_order = true } };

/* A finding that leads here is about the time when only one thread ran, which is the second row. */
static void follow_link(struct pane *pane, const struct pane_link *link)
{
	(void)link;
	pane->grid.list.row = 1;
}

static bool act(struct pane *pane, enum action action)
{
	struct selection *selection = pane->selection;
	const ROW *row = pane_row(pane);
	if (action != ACTION_ENTER || !row)
		return pane_act(pane, action);
	struct filter filter = selection_filter(selection);
	const char *name = arena_printf(&selection->memory, "while %d ran", (int)row->threads);
	filter.running = row->threads;
	if (!row->threads) {
		ui_warn(pane->ui,
			"No thread ran in that time. The Waits tab shows what they waited for.");
	} else if (selection_push_filter(selection, filter, name)) {
		selection->event = query_on_cpu(selection->initial).event;
		pane->request.link.view = &view_hotspots;
	}
	return true;
}

/* The table has no texts, so a row is found by its number of threads or by its verdict. */
static bool find(struct pane *pane, int direction)
{
	const char *text = pane->selection->search;
	struct row_search search = { .from = pane->grid.list.row, .direction = direction };
	if (!pane_row(pane))
		return false;
	EACH_ROW(const ROW, row, pane->grid.table)
		if (strcmp(row_label(pane->grid.table, row, AT(threads)).text, text) == 0 ||
		    strcasestr(verdict_of(row).text, text))
			row_search_offer(&search, (int)row->threads);
	pane->grid.list.row = search.found ? search.best : search.from;
	return search.found;
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const ROW *row = pane_row(pane);
	if (row)
		buffer_printf(out, "Exactly %d at once: running for %s; running or runnable for %s",
			      (int)row->threads,
			      row_label(pane->grid.table, row, AT(running_ns)).text,
			      row_label(pane->grid.table, row, AT(active_ns)).text);
}

const struct pane_type pane_concurrency = { "Concurrency",       "Conc",     PANE_TABLES(tables),
					    .open = follow_link, .act = act, .find = find,
					    .describe = describe };
