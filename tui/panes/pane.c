/* What all panes have in common: forming the question, and showing a grid or a text. */
#include "tui/panes/pane.h"

#include "base/names/shorten.h"
#include "query/tracks.h"
#include "symbols/sources.h"
#include "views/diff/diff.h"

#define ROW struct diff_row
#define NAME_WIDTH_IN_CAPTION 36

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
	{ AT(key.code.symbol), "FUNCTION", 16, 6, .is_function = true, .is_nested = true },
	{ AT(key.code.dso), "MODULE", 12, 1, 100, .style = DIM },
};

/* A branch starts open if it has changed by more than noise, or has a quarter of the samples. */
static struct branch_place place_of_change(const void *row)
{
	const ROW *change = row;
	return (struct branch_place){ change->key.path, change->key.depth,
				      !change->noise || change->after_pct >= 25 };
}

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
	question->baseline = pane->selection->baseline;
	if (pane->type->ask)
		pane->type->ask(pane, question);
	if (!diff_can_compare(question->view))
		question->baseline = (struct time_span){ 0 };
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
		    answered->query.of.name == question.query.of.name &&
		    answered->query.filter.wait_objects == question.query.filter.wait_objects;
	if (!question.view)
		return;
	grid->table = fits && !pane->answer->table.failed ? &pane->answer->table : NULL;
	grid->format = pane->type->tables[pane->mode];
	bool compares = grid->table && grid->table->is_comparison;
	if (compares) {
		grid->format = comparison_format;
		grid->format.place = question.view == &view_tree ? place_of_change : NULL;
		grid->format.keeps_order = question.view == &view_tree;
	}
	if (pane->type->prepare && (!compares || pane->type->draws_comparisons))
		pane->type->prepare(pane);
	grid_arrange(grid);
}

bool pane_offers_view(const struct pane *pane, int view)
{
	return view < MOST_VIEWS && pane->type->views[view] &&
	       (!pane->type->offers_view || pane->type->offers_view(pane, view));
}

int pane_shown_view(const struct pane *pane)
{
	if (pane->type->shown_view)
		return pane->type->shown_view(pane);
	return pane->type->views[1] ? (int)pane->mode : 0;
}

void pane_show_view(struct pane *pane, int view)
{
	if (pane->type->show_view)
		pane->type->show_view(pane, view);
	else if (view != pane_shown_view(pane))
		pane_set_mode(pane, (size_t)view);
}

bool track_has_samples(const struct track *track)
{
	return track_samples_event(track, NULL);
}

bool track_has_states(const struct track *track)
{
	return track_has_role(track, LANETOP_ROLE_STATE);
}

/* A plugin that follows waits says so with a track that belongs to no task. */
bool track_announces_waits(const struct track *track)
{
	return !track->task && track_has_role(track, LANETOP_ROLE_WAIT);
}

void pane_select_time(struct pane *pane, int64_t from_ns, int64_t length_ns)
{
	struct viewport *view = &pane->selection->view;
	viewport_fit(view,
		     (struct time_span){ MAX(from_ns - length_ns, 0), from_ns + 2 * length_ns });
	viewport_set_range(view, (struct time_span){ from_ns, from_ns + length_ns });
}

void pane_open(struct pane *pane, const struct pane_link *link)
{
	for (size_t mode = pane->type->table_count; mode--;)
		if (pane->type->tables[mode].view == link->view &&
		    pane->type->tables[pane->mode].view != link->view)
			pane_set_mode(pane, mode);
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
	pane->enter = NULL;
	pane->hints = NULL;
	pane->grid = (struct grid){ .folds = pane->grid.folds };
	pane_close_page(pane);
}

void pane_put_name(struct pen *pen, const char *words, const char *name)
{
	SCOPED(buffer_free) struct buffer shortened = { 0 };
	shorten_name(&shortened, name, NAME_WIDTH_IN_CAPTION);
	pen_put(pen, DIM, words);
	pen_put(pen, WARNING, buffer_text(&shortened));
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
	else if (!pane->has_data && !table->row_count)
		lines_add(&lines, PLAIN, "%s", pane->type->advice);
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

static void list_figures(struct pane *pane, const void *row)
{
	const struct table *table = pane->grid.table;
	size_t index = (size_t)((const char *)row - (const char *)table->rows) / table->row_bytes;
	for (int i = 0; i < (int)table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		if (table_cell(table, index, i).known)
			lines_add(&pane->page.lines, PLAIN, "%-14s %s", column->name,
				  column->type == COLUMN_TEXT ? table_text(table, index, i)
							      : table_label(table, index, i).text);
	}
}

static bool act_on_rows(struct pane *pane, enum action action)
{
	struct grid *grid = &pane->grid;
	int next_view =
		pane_offers_view(pane, pane_shown_view(pane) + 1) ? pane_shown_view(pane) + 1 : 0;
	if (action == ACTION_TREE && pane_offers_view(pane, 1))
		pane_show_view(pane, next_view);
	else if (action == ACTION_ENTER && grid->format.count && grid_current(grid))
		list_figures(pane, grid_current(grid));
	else
		return grid->format.count ? grid_act(grid, action, pane->area.width)
					  : list_scroll(&grid->list, action);
	return true;
}

bool pane_act(struct pane *pane, enum action action)
{
	if (!pane->page.lines.all.count || action == ACTION_TREE)
		return act_on_rows(pane, action);
	if (action == ACTION_BACK)
		pane_close_page(pane);
	return action == ACTION_BACK || list_scroll(&pane->page.list, action);
}

bool pane_find(struct pane *pane, int direction)
{
	struct grid *grid = &pane->grid;
	struct rect area = pane->area;
	if (pane->page.lines.all.count)
		return lines_find(&pane->page.lines, window_of(pane, &pane->page.list, "", area),
				  direction);
	if (!shows_text(pane))
		return grid_find(grid, pane->selection->search, direction);
	SCOPED(lines_free) struct lines lines = { 0 };
	pane->type->write(pane, &lines);
	return lines_find(&lines, window_of(pane, &grid->list, grid->filter, area), direction);
}

bool pane_click(struct pane *pane, int row, int x)
{
	return pane->grid.format.count && !pane->page.lines.all.count &&
	       grid_click(&pane->grid, row, x, pane->area.width);
}

void pane_go_to_row(struct pane *pane, const void *row)
{
	struct list *list = &pane->grid.list;
	const struct table *table = pane->grid.table;
	if (!row)
		return;
	pane->grid.filter[0] = '\0';
	list->row =
		(int)((size_t)((const char *)row - (const char *)table->rows) / table->row_bytes);
	list->height = pane->area.height - 1;
	if (list->row < list->top || list->row >= list->top + list->height)
		list->top = list->row - list->height / 2;
}
