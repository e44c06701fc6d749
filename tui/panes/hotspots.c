/*
 * The pane of the Functions tab: the functions that ran, as a flat list, as a call tree or by
 * module. For one function, it shows its callers and callees, its source or its assembly.
 */
#include "views/cpu/hotspots.h"
#include "base/names/shorten.h"
#include "tui/panes/assembly.h"
#include "tui/panes/code_rows.h"
#include "views/assembly/assembly.h"
#include "views/cpu/calls.h"
#include "views/cpu/events.h"
#include "views/cpu/source.h"
#include "views/cpu/tree.h"

enum {
	FLAT,
	TOP_DOWN,
	BOTTOM_UP,
	MODULES,
	ALL_EVENTS, /* This one is offered only if several events were sampled. */
	/* These describe one function. */
	SOURCE,
	ASSEMBLY,
	CALLS
};

static void paint_branch(struct pen *pen, struct grid_cell cell)
{
	const struct code_key *code = cell.row;
	if (code->kind == CODE_INLINED)
		pen_put_right(pen, DIM, " inlined");
	pen_fit_function(pen, PLAIN, text_or_empty(code->symbol));
}

static const struct grid_column tree_columns[] = {
	{ offsetof(struct tree_row, total_pct), "TOTAL", 6, .style = BOLD },
	{ offsetof(struct tree_row, self_pct), "SELF", 6, .style = PLAIN },
	{ offsetof(struct tree_row, total_pct), "SHARE", 8, 0, 100, .paint = paint_sample_share },
	{ CODE_AT(symbol), "FUNCTION", 16, 8, .paint = paint_branch, .is_nested = true },
	{ CODE_AT(dso), "MODULE", 12, 1, 70, .style = DIM },
};

static const struct grid_column call_columns[] = {
	{ offsetof(struct call_row, relation), "", 6, .style = ACCENT },
	{ offsetof(struct call_row, function_pct), "OF IT", 7, .style = BOLD },
	{ offsetof(struct call_row, total_pct), "OF ALL", 8, .min_screen_width = 50 },
	{ offsetof(struct call_row, total_pct), "SHARE", 8, 1, 60, .paint = paint_sample_share },
	{ CODE_AT(symbol), "FUNCTION", 16, 6, .is_function = true },
	{ CODE_AT(dso), "MODULE", 12, 1, 70, .style = DIM },
};

static const struct grid_column source_columns[] = {
	{ offsetof(struct source_row, total_pct), "TOTAL", 6, .style = WARNING | BOLD },
	{ offsetof(struct source_row, self_pct), "SELF", 6, .min_screen_width = 60 },
	{ offsetof(struct source_row, file), "FILE", 12, 0, 100, .style = DIM },
	{ offsetof(struct source_row, line), "LINE", 5, .style = DIM },
	{ offsetof(struct source_row, text), "SOURCE", 16, .stretch = 1 },
};

/* These follow one column for each sampled event. */
static const struct grid_column event_columns[] = {
	{ offsetof(struct events_row, ipc), "IPC", 6, .style = ACCENT },
	CODE_TASK_COLUMNS,
	{ CODE_AT(symbol), "FUNCTION", 16, 6, .is_function = true },
	{ CODE_AT(dso), "MODULE", 12, 1, 100, .style = DIM },
};

static const struct grid_format tables[] = {
	[FLAT] = { .view = &view_hotspots }, /* `prepare` replaces this with function_format. */
	[TOP_DOWN] = { &view_tree, GRID_COLUMNS(tree_columns), NO_SAMPLES, .keeps_order = true,
		       .place = place_top_down },
	[BOTTOM_UP] = { &view_tree, GRID_COLUMNS(tree_columns), NO_SAMPLES, .keeps_order = true,
			.place = place_bottom_up },
	[MODULES] = { .view = &view_hotspots },
	[ALL_EVENTS] = { &view_events, .empty_text = NO_SAMPLES },
	[CALLS] = { &view_calls, GRID_COLUMNS(call_columns),
		    "This function did not run in this time.", .keeps_order = true },
	[SOURCE] = { &view_source, GRID_COLUMNS(source_columns),
		     "There is no source to show. Choose a function of the program under Flat.",
		     .keeps_order = true },
	[ASSEMBLY] = { &view_assembly,
		       .empty_text =
			       "There are no instructions to show. Choose a function under Flat.",
		       .keeps_order = true },
};

struct hotspots {
	size_t list_mode;     /* The list that is shown, or that Esc returns to. */
	int list_row;         /* The row that Esc returns to. */
	const char *function; /* The function that is open, or NULL. */
	const char
		*last_function; /* The one that was current when a list was last left, or NULL. */
	struct grid_column columns[MOST_SAMPLED + COUNT_OF(event_columns)];
	struct assembly assembly;
	bool source_is_new; /* Its first line is chosen once the table has come. */
	int64_t wanted_line;
};

static void close_pane(struct pane *pane)
{
	VEC_FREE(&((struct hotspots *)pane->state)->assembly.trail);
}

static bool shows_code(const struct pane *pane)
{
	return pane->mode == SOURCE || pane->mode == ASSEMBLY;
}

/* The line of the current row of the source or the assembly, or 0. */
static int64_t current_line(const struct pane *pane)
{
	const void *row = shows_code(pane) ? pane_row(pane) : NULL;
	int64_t line = !row                   ? 0
		       : pane->mode == SOURCE ? ((const struct source_row *)row)->line
					      : ((const struct assembly_row *)row)->line;
	return MAX(line, 0);
}

/* The source opens at the wanted line, or else at the hottest. */
static void go_to_first_line(struct hotspots *hotspots, struct pane *pane)
{
	const struct source_row *best = table_row(pane->grid.table, 0);
	EACH_ROW(const struct source_row, row, pane->grid.table)
		if (hotspots->wanted_line ? row->line == hotspots->wanted_line
					  : row->total_pct > best->total_pct)
			best = row;
	pane_go_to_row(pane, best);
	hotspots->source_is_new = false;
}

static void choose_event_columns(struct grid *grid, struct grid_column *columns)
{
	size_t count = 0;
	for (; grid->table && count < MOST_SAMPLED; count++) {
		int weight = table_column_at(grid->table,
					     offsetof(struct events_row, events[count].weight));
		if (weight < 0)
			break;
		const char *name = grid->table->columns.items[weight].name;
		size_t share = offsetof(struct events_row, events[count].share_pct);
		columns[count] =
			(struct grid_column){ share, name,
					      .width = CLAMP((int)strlen(name) + 2, 7, 18) };
	}
	memcpy(columns + count, event_columns, sizeof(event_columns));
	grid->format.columns = columns;
	grid->format.count = count + COUNT_OF(event_columns);
}

static void prepare(struct pane *pane)
{
	struct hotspots *hotspots = pane->state;
	struct grid *grid = &pane->grid;
	if (pane->mode == ALL_EVENTS)
		choose_event_columns(grid, hotspots->columns);
	if (pane->mode == ASSEMBLY)
		assembly_prepare(&hotspots->assembly, pane);
	static const struct hint source_hints[] = { { ACTION_ASSEMBLY, "assembly" }, { 0 } };
	if (pane->mode == SOURCE)
		pane->hints = source_hints;
	if (pane->mode == SOURCE && grid->table && hotspots->source_is_new)
		go_to_first_line(hotspots, pane);
	if (pane->mode != FLAT && pane->mode != MODULES)
		return;
	grid->format = function_format;
	grid->format.default_sort = pane->selection->initial->children
					    ? offsetof(struct hotspot_row, total_pct)
					    : offsetof(struct hotspot_row, self_pct);
}

static void ask(const struct pane *pane, struct question *question)
{
	static const struct sort_keys by_module = { { KEY_DSO }, 1 };
	const struct hotspots *hotspots = pane->state;
	question->query.function = hotspots->function;
	question->query.bottom_up = hotspots->list_mode == BOTTOM_UP;
	question->query.without_start_up = question->view == &view_tree;
	selection_apply_grouping(pane->selection, &question->query, question->view == &view_tree);
	if (pane->mode == MODULES)
		memcpy(&question->query.sort, &by_module, sizeof(by_module));
}

static void show_list(struct pane *pane, size_t mode, int row)
{
	struct hotspots *hotspots = pane->state;
	hotspots->list_mode = mode;
	hotspots->function = NULL;
	pane_set_mode(pane, mode);
	pane->grid.list.row = row;
}

static void follow_link(struct pane *pane, const struct pane_link *link)
{
	struct hotspots *hotspots = pane->state;
	const char *function = arena_copy_text(&pane->selection->memory, link->name);
	if (link->view == &view_events || (link->view == &view_hotspots && pane->mode >= MODULES))
		show_list(pane, link->view == &view_events ? ALL_EVENTS : FLAT, 0);
	if (!function || link->view == &view_hotspots)
		return;
	if (!hotspots->function)
		hotspots->list_row = pane->grid.list.row;
	/* The source and the assembly of one function open at the same line. */
	bool is_same = hotspots->function && strcmp(hotspots->function, function) == 0;
	hotspots->wanted_line = hotspots->assembly.line = is_same ? current_line(pane) : 0;
	hotspots->source_is_new = hotspots->assembly.seeks_hottest = true;
	hotspots->assembly.trail.count = 0;
	hotspots->function = function;
	pane_set_mode(pane, link->view == &view_source     ? SOURCE
			    : link->view == &view_assembly ? ASSEMBLY
							   : CALLS);
}

/* The rows of a comparison start with a code_key too, but those of the code do not. */
static const struct code_key *current_code(const struct pane *pane)
{
	return shows_code(pane) ? NULL : grid_current(&pane->grid);
}

static bool offers_view(const struct pane *pane, int view)
{
	return view != ALL_EVENTS || pane->mode == ALL_EVENTS ||
	       sampled_events(pane->store, (const char *[MOST_SAMPLED]){ 0 }) > 1;
}

static int shown_view(const struct pane *pane)
{
	return (int)(pane->mode == CALLS ? ((const struct hotspots *)pane->state)->list_mode
					 : pane->mode);
}

static const char *current_function(const struct pane *pane)
{
	const struct hotspots *hotspots = pane->state;
	return shows_code(pane) ? hotspots->function : code_row_function(current_code(pane));
}

static void show_view(struct pane *pane, int view)
{
	struct hotspots *hotspots = pane->state;
	if (current_function(pane))
		hotspots->last_function =
			arena_copy_text(&pane->selection->memory, current_function(pane));
	if (view >= SOURCE)
		follow_link(pane,
			    &(struct pane_link){ tables[view].view,
						 .name = text_or_empty(hotspots->last_function) });
	else
		show_list(pane, (size_t)view, 0);
}

/* ACTION_TREE steps through the lists of functions. */
static size_t next_list(const struct pane *pane, size_t list)
{
	if (list < BOTTOM_UP)
		return list + 1;
	return list < ALL_EVENTS && offers_view(pane, ALL_EVENTS) ? ALL_EVENTS : FLAT;
}

static struct highlight highlight(const struct pane *pane)
{
	return highlight_of(HIGHLIGHT_FUNCTION, current_function(pane));
}

static bool act(struct pane *pane, enum action action)
{
	struct hotspots *hotspots = pane->state;
	const struct code_key *row = current_code(pane);
	const char *function = current_function(pane);
	if (pane->mode == ASSEMBLY &&
	    assembly_act(&hotspots->assembly, pane, action, &hotspots->function))
		return true;
	if (pane->mode == SOURCE && (action == ACTION_SOURCE || action == ACTION_ENTER))
		action = ACTION_CALLS;
	if (row && action == ACTION_ENTER)
		action = function ? ACTION_CALLS : ACTION_NARROW;
	if (action == ACTION_TREE) {
		show_list(pane,
			  hotspots->function ? hotspots->list_mode
					     : next_list(pane, hotspots->list_mode),
			  0);
	} else if (action == ACTION_BACK && hotspots->function) {
		show_list(pane, hotspots->list_mode, hotspots->list_row);
	} else if (row && action == ACTION_NARROW && code_row_narrow(pane, row)) {
		show_list(pane, hotspots->list_mode == MODULES ? FLAT : hotspots->list_mode, 0);
	} else {
		return code_row_open(pane, action, function) || pane_act(pane, action);
	}
	return true;
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const struct source_row *line = pane->mode == SOURCE ? pane_row(pane) : NULL;
	const struct code_key *row = current_code(pane);
	if (pane->mode == ASSEMBLY)
		assembly_describe(pane, out);
	if (line)
		buffer_printf(
			out, "%s:%s", text_or_empty(line->file_path),
			row_label(pane->grid.table, line, offsetof(struct source_row, line)).text);
	if (!code_row_function(row))
		return;
	shorten_name(out, row->symbol, (size_t)pane->layout->all.width - 2);
	if (pane_row(pane) && pane->mode == FLAT && row->dso_path && row->dso_path[0] == '/')
		buffer_printf(out, ", %s", row->dso_path);
}

static void caption(const struct pane *pane, struct pen *pen)
{
	const struct hotspots *hotspots = pane->state;
	if (pane->mode != ALL_EVENTS)
		code_rows_put_event(pane, pen);
	if (hotspots->function && *hotspots->function)
		pane_put_name(pen,
			      pane->mode == CALLS    ? ", calls of "
			      : pane->mode == SOURCE ? ", source of "
						     : ", assembly of ",
			      hotspots->function);
}

const struct pane_type pane_hotspots = {
	TAB_FUNCTIONS,
	{ "Flat", "Top-down", "Bottom-up", "Modules", "All events", "Source", "Assembly" },
	PANE_TABLES(tables),
	sizeof(struct hotspots),
	.needs_track = track_has_samples,
	.advice = ADVICE_FOR_SAMPLES,
	.enter = "calls",
	.hints = { { ACTION_SOURCE, "source" },
		   { ACTION_ASSEMBLY, "assembly" },
		   { ACTION_NARROW, "only this" } },
	.shows_stacks = true,
	.offers_view = offers_view,
	.shown_view = shown_view,
	.show_view = show_view,
	.close = close_pane,
	.ask = ask,
	.prepare = prepare,
	.open = follow_link,
	.act = act,
	.highlight = highlight,
	.describe = describe,
	.caption = caption,
};
