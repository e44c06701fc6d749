/*
 * The Concurrency pane: for how long each number of threads ran at the same time, under a verdict.
 * Enter shows the functions that ran during that time.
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

/* The first three are mean numbers of threads, and the others are shares of the time. */
struct use {
	double running, ready, spinning, idle, serial;
};

static struct use use_of(const struct table *table)
{
	struct use use = { 0 };
	double all_ns = 0;
	EACH_ROW(const ROW, row, table)
		all_ns += (double)row->running_ns;
	EACH_ROW(const ROW, row, table) {
		double share = (double)row->running_ns / all_ns;
		use.running += (double)row->threads * share;
		use.ready += (double)row->threads * (double)row->active_ns / all_ns;
		use.spinning += (double)MAX(row->overhead_ns, 0) / all_ns;
		use.idle += row->threads == 0 ? share : 0;
		use.serial += row->threads == 1 ? share : 0;
	}
	return use;
}

static void write_verdict(const struct table *table, struct buffer *out)
{
	struct use use = use_of(table);
	int64_t cpus = ((const ROW *)table->rows)->cpus;
	double waiting = use.ready - use.running;
	if (use.idle >= 0.5 && waiting < use.idle)
		buffer_printf(out, "The work mostly waits: no thread ran for %.0f%% of the time",
			      100 * use.idle);
	else if (use.spinning >= use.running / 4)
		buffer_printf(out,
			      "The CPUs are busy but not useful: %.0f%% of the CPU time went on "
			      "spinning and on locks",
			      100 * use.spinning / use.running);
	else if (waiting >= 0.5 && waiting >= use.running / 4)
		buffer_printf(
			out,
			"The threads want more CPUs than they get: %.1f of them waited for one",
			waiting);
	else if (cpus > 0 && use.running >= 0.85 * (double)cpus)
		buffer_add_text(out, "The work keeps the CPUs busy");
	else if (use.serial >= (1 - use.idle) / 2)
		buffer_printf(
			out,
			"The work is mostly serial: only one thread ran for %.0f%% of the time",
			100 * use.serial);
	else
		buffer_add_text(out, "The work is parallel, but leaves CPUs unused");
	buffer_printf(out, ", and on average %.1f", use.running);
	if (cpus > 0)
		buffer_printf(out, " of %" PRId64, cpus);
	buffer_add_text(out, " CPUs were in use.");
}

/* Returns how many rows the verdict takes. In an area of height 0, it only measures. */
static int draw_verdict(const struct pane *pane, struct rect area)
{
	SCOPED(buffer_free) struct buffer verdict = { 0 };
	if (pane_row(pane) && !pane->page.lines.all.count)
		write_verdict(pane->grid.table, &verdict);
	return canvas_put_wrapped(&pane->ui->canvas,
				  (struct rect){ area.y, area.x + 1, area.height, area.width - 2 },
				  BOLD, buffer_text(&verdict));
}

static void draw(struct pane *pane, struct rect area)
{
	rect_take_rows(&area, draw_verdict(pane, area));
	pane_draw(pane, area);
}

static bool click(struct pane *pane, int row, int x)
{
	row -= draw_verdict(pane, (struct rect){ .width = pane->area.width });
	return row >= 0 && pane_click(pane, row, x);
}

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
	pane->request.can_return = true;
	if (!row->threads) {
		pane->request.link.view = &view_waits;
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
		buffer_printf(
			out,
			"Exactly %d at once: running for %s; running or waiting for a CPU for %s",
			(int)row->threads, row_label(pane->grid.table, row, AT(running_ns)).text,
			row_label(pane->grid.table, row, AT(active_ns)).text);
}

const struct pane_type pane_concurrency = {
	TAB_THREADS,
	{ "Concurrency" },
	PANE_TABLES(tables),
	.needs_track = track_has_states,
	.advice = ADVICE_FOR_STATES,
	.enter = "what ran",
	.open = follow_link,
	.draw = draw,
	.act = act,
	.find = find,
	.click = click,
	.describe = describe,
};
