/* What all panes have in common: forming the question, and showing a grid or a text. */
#include "tui/panes/pane.h"

#include "base/names/shorten.h"
#include "symbols/sources.h"
#include "views/diff/diff.h"

#define ROW struct diff_row

/*
 * Draws the change as a bar: red for more time, and green for less. A change that could be sampling
 * noise gets no bar.
 */
static void paint_verdict(struct pen *pen, struct grid_cell cell)
{
	double points = ((const ROW *)cell.row)->share_change;
	if (cell.value > 0) {
		pen_put(pen, DIM, "noise?");
		return;
	}
	struct pen bar = pen_take(
		pen, isnan(points) ? 0 : (int)ceil(fmin(fabs(points) / 50, 1) * pen_room(pen)));
	pen_fill(&bar, points > 0 ? BAD : GOOD, points > 0 ? "+" : "-", points > 0 ? "+" : "-");
}

/*
 * These replace a pane's own columns while there is a baseline. Each table has only some of them.
 */
static const struct grid_column comparison_columns[] = {
	{ AT(share_change), "SHARE", 7, .style = BOLD, .is_optional = true },
	{ AT(noise), "", 6, .min_screen_width = 60, .paint = paint_verdict },
	{ AT(before_pct), "BASE%", 7, 0, 110, DIM, .is_optional = true },
	{ AT(after_pct), "NOW%", 7, 0, 110, DIM, .is_optional = true },
	{ AT(before), "BASE", 8, .min_screen_width = 70 },
	{ AT(after), "NOW", 8, .min_screen_width = 70 },
	{ AT(change), "CHANGE", 9, .style = BOLD },
	{ AT(key.track), "COUNTER", 14, .stretch = 4 },
	{ AT(key.code.task.comm), "THREAD", 10, .stretch = 1 },
	{ AT(key.state), "STATE", 9, .stretch = 1 },
	{ AT(key.kind), "KIND", 9, .min_screen_width = 100 },
	{ AT(key.object), "OBJECT", 12, .stretch = 2 },
	{ AT(key.site), "SITE", 12, 2, .is_function = true },
	{ AT(key.code.symbol), "FUNCTION", 16, 6, .is_function = true },
	{ AT(key.code.dso), "OBJECT", 12, 1, 100, .style = DIM },
};

static const struct grid_format comparison_format = {
	NULL, GRID_COLUMNS(comparison_columns),
	.empty_text = "Neither the baseline nor the selected time has anything to compare."
};

void pane_question(const struct pane *pane, struct question *question)
{
	memset(question, 0, sizeof(*question));
	selection_query(pane->selection, &question->query);
	question->generation = sources_generation(question->query.sources);
	question->view = pane->type->tables ? pane->type->tables[pane->mode].view : NULL;
	question->second_view = pane->type->second_view;
	if (pane->type->ask)
		pane->type->ask(pane, question);
	if (diff_can_compare(question->view))
		question->baseline = pane->selection->baseline;
}

void pane_prepare(struct pane *pane)
{
	struct grid *grid = &pane->grid;
	const struct question *answered = &pane->answer->question;
	struct question question;
	pane_question(pane, &question);
	/*
	 * An answer for another time or for other tags is shown until the new one is ready. It has
	 * the right columns, and the caption says what it describes.
	 */
	bool fits = answered->view == question.view &&
		    answered->query.function == question.query.function &&
		    answered->query.filter.wait_objects == question.query.filter.wait_objects;
	if (!question.view)
		return;
	grid->table = fits && !pane->answer->table.failed ? &pane->answer->table : NULL;
	grid->format = pane->type->tables[pane->mode];
	if (grid->table && grid->table->is_comparison)
		grid->format = comparison_format;
	else if (pane->type->prepare)
		pane->type->prepare(pane);
}

const void *pane_row(const struct pane *pane)
{
	return pane->grid.table && !pane->grid.table->is_comparison ? grid_current(&pane->grid)
								    : NULL;
}

void pane_close_page(struct pane *pane)
{
	lines_free(&pane->page.lines);
	pane->page.list = (struct list){ 0 };
}

void pane_set_mode(struct pane *pane, size_t mode)
{
	pane->mode = mode;
	pane->grid = (struct grid){ .folds = pane->grid.folds };
	pane_close_page(pane);
}

void pane_put_name(struct pen *pen, const char *words, const char *name)
{
	SCOPED(buffer_free) struct buffer shortened = { 0 };
	shorten_name(&shortened, name, (size_t)pen_room(pen) / 2);
	pen_put(pen, DIM, words);
	pen_fit(pen, WARNING, buffer_text(&shortened));
}

static struct lines_window window_of(const struct pane *pane, struct list *list, const char *filter,
				     struct rect area)
{
	return (struct lines_window){ &pane->ui->canvas, area, list, filter,
				      pane->has_focus ? pane->selection->search : "" };
}

void pane_draw_empty(const struct pane *pane, const struct table *table, const char *text,
		     struct rect area)
{
	SCOPED(lines_free) struct lines lines = { 0 };
	/* The text says that nothing happened, which would mislead if nothing was measured. */
	if (table->unmeasured && pane->offers_ptrace)
		lines_add(&lines, ACCENT | BOLD,
			  "Press %s to sample with ptrace, which stops each thread for a moment.",
			  ui_key(pane->ui, ACTION_PTRACE).text);
	else if (!table->unmeasured || !table->notes.count || table->row_count)
		lines_add(&lines, DIM, "%s", text);
	VEC_EACH(note, &table->notes)
		if (!table->row_count)
			lines_add(&lines, WARNING, "%s", *note);
	lines_draw(&lines, window_of(pane, &(struct list){ 0 }, "", area));
}

static bool shows_text(const struct pane *pane)
{
	const struct grid *grid = &pane->grid;
	return !pane->type->tables ||
	       (pane->type->write && !grid->format.count && grid->table && grid->table->row_count);
}

void pane_draw(struct pane *pane, struct rect area)
{
	struct grid *grid = &pane->grid;
	if (pane->page.lines.all.count) {
		/* The pane's filter is for its rows, so it does not apply to the page. */
		lines_draw(&pane->page.lines, window_of(pane, &pane->page.list, "", area));
	} else if (shows_text(pane)) {
		SCOPED(lines_free) struct lines lines = { 0 };
		pane->type->write(pane, &lines);
		lines_draw(&lines, window_of(pane, &grid->list, grid->filter, area));
	} else if (grid->table && !grid_draw(grid, &pane->ui->canvas, area, pane->has_focus)) {
		const char *why = grid->table->row_count ? "No row matches the filter."
							 : grid->format.empty_text;
		pane_draw_empty(pane, grid->table, why, area);
	}
}

bool pane_act(struct pane *pane, enum action action)
{
	if (!pane->page.lines.all.count)
		return pane->grid.format.count
			       ? grid_act(&pane->grid, action, pane->layout->all.width)
			       : list_scroll(&pane->grid.list, action);
	if (action == ACTION_BACK)
		pane_close_page(pane);
	return action == ACTION_BACK || list_scroll(&pane->page.list, action);
}

bool pane_find(struct pane *pane, int direction)
{
	struct grid *grid = &pane->grid;
	struct rect area = pane->layout->all;
	if (pane->page.lines.all.count)
		return lines_find(&pane->page.lines, window_of(pane, &pane->page.list, "", area),
				  direction);
	if (!shows_text(pane))
		return grid_find(grid, pane->selection->search, direction);
	SCOPED(lines_free) struct lines lines = { 0 };
	pane->type->write(pane, &lines);
	return lines_find(&lines, window_of(pane, &grid->list, grid->filter, area), direction);
}

void pane_click(struct pane *pane, int row, int x)
{
	if (pane->grid.format.count && !pane->page.lines.all.count)
		grid_click(&pane->grid, row, x, pane->layout->all.width);
}
