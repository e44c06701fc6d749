/* The Flame pane: a flame graph with its roots at the top. Each row of the call tree is one box. */

#include "base/names/shorten.h"
#include "tui/panes/code_rows.h"
#include "views/cpu/tree.h"
#include "views/diff/diff.h"

#define ROW struct tree_row

enum {
	TOP_DOWN,
	BOTTOM_UP
};

static const struct grid_format tables[] = { { &view_tree, .place = place_top_down },
					     { &view_tree, .place = place_bottom_up } };

/* The events of the views. NULL stands for any that was sampled. */
static const char *const events[] = { NULL, EVENT_OFF_CPU, EVENT_BOTH };

#define AGAINST_BASELINE ((int)COUNT_OF(events))

struct box {
	const ROW *row;
	int depth, x, width;
};

struct flame {
	/* Boxes are remembered by their call paths, which stay the same when the table changes. */
	int64_t chosen, zoomed;
	struct map colours; /* The modules get their colours in the order in which they are first
			       drawn. */

	struct time_span
		ignored_baseline; /* The user has chosen another view while this was set. */

	/* The layout, which is computed before each operation. */
	const ROW *rows;
	size_t row_count;
	VEC(ROW) compared; /* In a comparison, these are the rows, made from those of the table. */
	VEC(struct box) boxes;     /* Only the boxes that are at least one column wide. */
	const struct box *current; /* NULL if there are no boxes. */
	double width_pct;          /* The share of the samples that the full width stands for. */
	bool hides_rows;           /* The graph is zoomed to a part of the tree. */
};

static void close_pane(struct pane *pane)
{
	struct flame *flame = pane->state;
	VEC_FREE(&flame->boxes);
	VEC_FREE(&flame->compared);
	map_free(&flame->colours);
}

static void place_boxes(struct flame *flame, const ROW *rows, size_t count, int width)
{
	SCOPED_VEC VEC(double) next = { 0 }; /* For each depth, where the next box starts. */
	for (const ROW *row = rows; row < rows + count; row++) {
		size_t depth = (size_t)(row->depth - rows->depth);
		if (depth >= next.count && !VEC_PUSH(&next, 0))
			break;
		double start = next.items[depth];
		next.items[depth] += row->total_pct;
		next.count = depth + 1;
		int x = (int)lround(start / flame->width_pct * width);
		int end = (int)lround(next.items[depth] / flame->width_pct * width);
		struct box box = { row, (int)depth, x, end - x };
		if (!VEC_PUSH(&next, start) || (end > x && !VEC_PUSH(&flame->boxes, box)))
			break;
	}
}

/* A box is as wide as its mean share on the two sides, so what is gone shows as well as what is
 * new. */
static void take_rows(struct flame *flame, const struct table *table)
{
	flame->rows = table ? table->rows : NULL;
	flame->row_count = table ? table->row_count : 0;
	if (!table || !table->is_comparison)
		return;
	double whole = 0;
	flame->compared.count = 0;
	EACH_ROW(const struct diff_row, row, table)
		whole += row->key.depth ? 0 : row->size;
	EACH_ROW(const struct diff_row, row, table)
		if (!(whole > 0) ||
		    !VEC_PUSH(&flame->compared, (ROW){ row->key.code, .depth = row->key.depth,
						       .path = (int64_t)row->key.path,
						       .total_pct = 100 * row->size / whole }))
			break;
	flame->rows = flame->compared.items;
	flame->row_count = flame->compared.count;
}

/* Returns NULL unless the graph is a comparison. */
static const struct diff_row *change_of(const struct pane *pane, const ROW *row)
{
	const struct table *table = pane->grid.table;
	const struct flame *flame = pane->state;
	return table->is_comparison ? table_row(table, (size_t)(row - flame->rows)) : NULL;
}

static void lay_out(struct pane *pane)
{
	struct flame *flame = pane->state;
	take_rows(flame, pane->grid.table);
	size_t first = 0;
	size_t end = flame->row_count;
	flame->boxes.count = 0;
	flame->width_pct = 100;
	for (size_t i = 0; flame->zoomed && i < end; i++) {
		const ROW *row = &flame->rows[i];
		if (row->path == flame->zoomed && row->total_pct > 0) {
			first = i;
			end = grid_branch_end(&pane->grid, i);
			flame->width_pct = row->total_pct;
		}
	}
	flame->hides_rows = end - first < flame->row_count;
	if (end)
		place_boxes(flame, flame->rows + first, end - first, pane->area.width);
	flame->current = flame->boxes.count ? flame->boxes.items : NULL;
	VEC_EACH(box, &flame->boxes)
		if (box->row->path == flame->chosen)
			flame->current = box;
}

static const char *search_of(const struct pane *pane)
{
	return pane->selection->searched_functions ? pane->selection->search : "";
}

static bool is_match(const struct pane *pane, const ROW *row)
{
	return search_of(pane)[0] && strcasestr(row->code.symbol, search_of(pane));
}

/*
 * Returns the percentage of samples that match the search. A stack with several matching functions
 * counts only once.
 */
static double matched_pct(const struct pane *pane)
{
	double pct = 0;
	const struct flame *flame = pane->state;
	for (size_t i = 0; i < flame->row_count;) {
		const ROW *row = &flame->rows[i];
		pct += is_match(pane, row) ? row->total_pct : 0;
		i = is_match(pane, row) ? grid_branch_end(&pane->grid, i) : i + 1;
	}
	return pct;
}

static bool is_wait(const ROW *row)
{
	return row->is_placeholder && 2 * row->off_cpu > row->total;
}

/* Returns NULL if the row is about no module. */
static const char *module_of(const ROW *row)
{
	bool has_module = row->code.dso && *row->code.dso &&
			  (!row->is_placeholder || row->traits.kind == FRAME_KERNEL);
	return has_module && !is_wait(row) ? row->code.dso : NULL;
}

static unsigned module_colour(const struct pane *pane, const ROW *row)
{
	struct map *colours = &((struct flame *)pane->state)->colours;
	if (row->traits.kind == FRAME_KERNEL)
		return BAND_KERNEL;
	struct map_slot *slot = map_insert(colours, name_id(row->code.dso));
	if (slot && !slot->number)
		slot->number = PALETTE + (colours->count - 1) % PALETTE_SIZE;
	return slot ? (unsigned)slot->number : PALETTE;
}

static unsigned colour_of(const struct pane *pane, const ROW *row)
{
	if (search_of(pane)[0])
		return is_match(pane, row) ? BAND_RUNNABLE : DIM;
	const struct diff_row *change = change_of(pane, row);
	if (change)
		return change->noise ? DIM : change->share_change > 0 ? BAND_LOCK : BAND_IO;
	if (is_wait(row))
		return row->is_lock_wait ? BAND_LOCK : BAND_IO;
	return module_of(row) ? module_colour(pane, row) : DIM;
}

static void put_legend_entry(struct pen *pen, unsigned colour, const char *text)
{
	pen_put(pen, PLAIN, " ");
	pen_glyph(pen, colour, "■", "#");
	pen_printf(pen, DIM, " %s ", text);
}

static void draw_legend(const struct pane *pane, struct pen pen)
{
	const struct flame *flame = pane->state;
	if (pane->grid.table->is_comparison) {
		put_legend_entry(&pen, BAND_LOCK, "larger share");
		put_legend_entry(&pen, BAND_IO, "smaller share");
		put_legend_entry(&pen, DIM, "within noise");
		return;
	}
	SCOPED(map_free) struct map listed = { 0 };
	VEC_EACH(box, &flame->boxes) {
		const char *module = module_of(box->row);
		if (!module || map_find(&listed, name_id(module)) ||
		    canvas_width(pen.canvas, module) + 4 > pen_room(&pen))
			continue;
		map_insert(&listed, name_id(module));
		put_legend_entry(&pen, module_colour(pane, box->row), module);
	}
}

static void draw_box(const struct pane *pane, struct pen pen, const struct box *box,
		     bool is_current)
{
	bool matches = is_match(pane, box->row);
	bool coloured = pen.canvas->colours > 0;
	unsigned style = coloured ? colour_of(pane, box->row) | SOLID : matches ? BOLD : PLAIN;
	const char *mark = is_current ? ">" : matches ? "*" : NULL;
	style = is_current ? SOLID | BOLD : style;
	/* The shade sets a box off from its caller, which may have the same colour. */
	style |= box->depth % 2 ? LIGHTER : 0;
	pen_take(&pen, box->x);
	pen = pen_take(&pen, box->width);
	pen_glyph(&pen, style, mark ? mark : coloured ? "▏" : "[", mark ? mark : "[");
	if (pen_room(&pen) > 1)
		pen_fit_function(&pen, style, box->row->code.symbol);
	const struct diff_row *change = change_of(pane, box->row);
	if (pen_room(&pen) >= 7 && change && !change->noise)
		pen_printf_right(&pen, style, "%+.0f%% ", change->share_change);
	if (pen_room(&pen) >= 7 && !change)
		pen_printf_right(&pen, style, "%.0f%% ", box->row->total_pct);
	pen_fill(&pen, style, " ", " ");
}

/* The stacks of a whole machine make sense only under their processes. */
static bool starts_with_processes(const struct pane *pane)
{
	const struct selection *selection = pane->selection;
	struct filter filter = selection_filter(selection);
	return store_is_wide(pane->store) && !selection->grouping &&
	       !selection->initial->sort.count && !filter_has_tasks(&filter);
}

static bool offers_view(const struct pane *pane, int view)
{
	return view != AGAINST_BASELINE || pane->selection->baseline.to_ns;
}

/* Each new baseline opens the comparison. */
static int shown_view(const struct pane *pane)
{
	struct time_span baseline = pane->selection->baseline;
	struct time_span ignored = ((const struct flame *)pane->state)->ignored_baseline;
	if (baseline.to_ns &&
	    (baseline.from_ns != ignored.from_ns || baseline.to_ns != ignored.to_ns))
		return AGAINST_BASELINE;
	int view = COUNT_OF(events) - 1;
	while (view && strcmp(events[view], text_or_empty(pane->selection->event)) != 0)
		view--;
	return view;
}

static void show_view(struct pane *pane, int view)
{
	struct flame *flame = pane->state;
	flame->ignored_baseline =
		view == AGAINST_BASELINE ? (struct time_span){ 0 } : pane->selection->baseline;
	if (view < AGAINST_BASELINE && view != shown_view(pane))
		pane->selection->event =
			view ? events[view] : query_on_cpu(pane->selection->initial).event;
}

static void ask(const struct pane *pane, struct question *question)
{
	static const struct sort_keys by_process = { { KEY_PID, KEY_SYMBOL }, 2 };
	if (starts_with_processes(pane))
		memcpy(&question->query.sort, &by_process, sizeof(by_process));
	if (shown_view(pane) != AGAINST_BASELINE)
		question->baseline = (struct time_span){ 0 };
	question->query.without_start_up = true;
	question->query.bottom_up = pane->mode == BOTTOM_UP;
	selection_apply_grouping(pane->selection, &question->query, true);
}

static void draw(struct pane *pane, struct rect area)
{
	const struct flame *flame = pane->state;
	struct list *list = &pane->grid.list;
	if (!flame->current && pane->grid.table)
		pane_draw_empty(pane, pane->grid.table, NO_SAMPLES, area);
	if (!flame->current)
		return;
	int depths = 0;
	VEC_EACH(box, &flame->boxes)
		depths = MAX(depths, box->depth + 1);
	if (pane->ui->canvas.colours && !search_of(pane)[0] && area.height > MIN(depths, 8)) {
		draw_legend(pane, pen_at(&pane->ui->canvas, area, area.height - 1));
		area.height--;
	}
	list->row = flame->current->depth;
	list_fit(list, depths, area.height);
	VEC_EACH(box, &flame->boxes)
		draw_box(pane, pen_at(&pane->ui->canvas, area, box->depth - list->top), box,
			 box == flame->current && pane->has_focus);
}

static const struct box *neighbour(const struct flame *flame, enum action action)
{
	const struct box *current = flame->current;
	bool goes_back = action == ACTION_UP || action == ACTION_LEFT;
	const struct box *end = goes_back ? flame->boxes.items : VEC_LAST(&flame->boxes);
	if (action == ACTION_DOWN)
		return current < end && current[1].depth > current->depth ? current + 1 : current;
	for (const struct box *box = current; box != end;) {
		box += action == ACTION_RIGHT ? 1 : -1;
		if (box->depth == current->depth - (action == ACTION_UP))
			return box;
	}
	return current;
}

static bool act(struct pane *pane, enum action action)
{
	struct flame *flame = pane->state;
	const ROW *row = flame->current ? flame->current->row : NULL;
	if (action == ACTION_BACK && flame->zoomed) {
		flame->zoomed = 0;
	} else if (action == ACTION_BACK && search_of(pane)[0]) {
		pane->selection->search[0] = '\0';
	} else if (action == ACTION_TREE ||
		   (row && action == ACTION_NARROW && code_row_narrow(pane, &row->code))) {
		flame->zoomed = flame->chosen = 0;
		pane_set_mode(pane, (pane->mode + (action == ACTION_TREE)) % COUNT_OF(tables));
	} else if (row && (action == ACTION_UP || action == ACTION_DOWN || action == ACTION_LEFT ||
			   action == ACTION_RIGHT)) {
		flame->chosen = neighbour(flame, action)->row->path;
	} else if (row && action == ACTION_ENTER) {
		flame->zoomed = flame->chosen = row->path;
	} else {
		return row && code_row_open(pane, action, code_row_function(&row->code));
	}
	return true;
}

static const struct box *widest_match(const struct pane *pane)
{
	const struct flame *flame = pane->state;
	const struct box *widest = NULL;
	VEC_EACH(box, &flame->boxes)
		if (is_match(pane, box->row) && (!widest || box->width > widest->width))
			widest = box;
	return widest;
}

/* A new search goes to the widest match, and a repeated one to the next. */
static bool find(struct pane *pane, int direction)
{
	struct flame *flame = pane->state;
	const struct box *from = direction ? flame->current : widest_match(pane);
	if (!from)
		return matched_pct(pane) > 0;
	struct row_search search = { (int)(from - flame->boxes.items), .direction = direction };
	VEC_EACH(box, &flame->boxes)
		if (is_match(pane, box->row))
			row_search_offer(&search, (int)(box - flame->boxes.items));
	if (search.found)
		flame->chosen = flame->boxes.items[search.best].row->path;
	return matched_pct(pane) > 0;
}

static bool click(struct pane *pane, int row, int x)
{
	struct flame *flame = pane->state;
	int64_t before = flame->chosen;
	VEC_EACH(box, &flame->boxes)
		if (box->depth == row + pane->grid.list.top && x >= box->x &&
		    x < box->x + box->width) {
			flame->chosen = box->row->path;
			return flame->chosen == before;
		}
	return false;
}

static struct highlight highlight(const struct pane *pane)
{
	const struct flame *flame = pane->state;
	/* Until the user chooses a box, the root is current, and that would cover every lane. */
	return highlight_of(HIGHLIGHT_FUNCTION,
			    flame->chosen && flame->current
				    ? code_row_function(&flame->current->row->code)
				    : NULL);
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const struct flame *flame = pane->state;
	if (!flame->current)
		return;
	const ROW *row = flame->current->row;
	const char *module = row->code.kind == CODE_MODULE ? "" : text_or_empty(row->code.dso);
	const struct diff_row *change = change_of(pane, row);
	if (change)
		buffer_printf(out, "From %.1f%% to %.1f%%%s in ", change->before_pct,
			      change->after_pct, change->noise ? " (noise?)" : "");
	else
		buffer_printf(out, "%.1f%%, %s in ", row->total_pct,
			      row_label(pane->grid.table, row, AT(total)).text);
	shorten_name(out, row->code.symbol, (size_t)pane->layout->all.width - 22);
	buffer_printf(out, "%s%s%s", *module ? "  " : "", module,
		      row->code.kind == CODE_INLINED ? ", inlined" : "");
	if (row->off_cpu > 0)
		buffer_printf(out, ", %s off CPU",
			      row_label(pane->grid.table, row, AT(off_cpu)).text);
}

static void caption(const struct pane *pane, struct pen *pen)
{
	const struct flame *flame = pane->state;
	const char *search = search_of(pane);
	if (flame->current && search[0])
		pen_printf(pen, WARNING | BOLD, ", \"%s\" matches %.1f%%", search,
			   matched_pct(pane));
	if (flame->hides_rows)
		pen_printf(pen, WARNING, ", zoomed to %.1f%%", flame->width_pct);
	if (!shown_view(pane) || shown_view(pane) == AGAINST_BASELINE)
		code_rows_put_event(pane, pen);
	if (pane->selection->grouping || starts_with_processes(pane))
		pen_printf(pen, WARNING, ", by %s",
			   pane->selection->grouping ? selection_grouping(pane->selection)
						     : "process");
	if (pane->mode == BOTTOM_UP)
		pen_put(pen, WARNING, ", bottom-up");
}

const struct pane_type pane_flame = {
	TAB_FLAME,
	{ "On CPU", "Waiting", "Both", "Against the baseline" },
	PANE_TABLES(tables),
	sizeof(struct flame),
	.needs_track = track_has_samples,
	.advice = ADVICE_FOR_SAMPLES,
	.enter = "zoom",
	.hints = { { ACTION_GROUP, "by thread or process" } },
	.shows_stacks = true,
	.draws_comparisons = true,
	.offers_view = offers_view,
	.shown_view = shown_view,
	.show_view = show_view,
	.close = close_pane,
	.ask = ask,
	.prepare = lay_out,
	.draw = draw,
	.act = act,
	.find = find,
	.click = click,
	.highlight = highlight,
	.describe = describe,
	.caption = caption,
};
