/*
 * The Hotspots pane: the functions that ran, as a flat list or as a call tree. Enter shows a
 * function's callers and callees.
 */
#include "views/cpu/hotspots.h"
#include "base/names/shorten.h"
#include "tui/panes/code_rows.h"
#include "views/cpu/calls.h"
#include "views/cpu/events.h"
#include "views/cpu/source.h"
#include "views/cpu/tree.h"

enum {
	/* The user steps through these lists with ACTION_TREE. */
	FLAT,
	TOP_DOWN,
	BOTTOM_UP,
	ALL_EVENTS, /* This one is skipped unless several events were sampled. */
	/* These describe one function. */
	CALLS,
	SOURCE
};

static const struct grid_column tree_columns[] = {
	{ offsetof(struct tree_row, total_pct), "TOTAL", 6, .style = BOLD },
	{ offsetof(struct tree_row, self_pct), "SELF", 6, .style = PLAIN },
	{ offsetof(struct tree_row, total_pct), "SHARE", 8, 0, 100, .paint = paint_sample_share },
	{ CODE_AT(symbol), "FUNCTION", 16, 8, .is_function = true },
	{ CODE_AT(dso), "OBJECT", 12, 1, 70, .style = DIM },
};

static const struct grid_column call_columns[] = {
	{ offsetof(struct call_row, relation), "", 6, .style = ACCENT },
	{ offsetof(struct call_row, function_pct), "OF IT", 7, .style = BOLD },
	{ offsetof(struct call_row, total_pct), "OF ALL", 8, .min_screen_width = 50 },
	{ offsetof(struct call_row, total_pct), "SHARE", 8, 1, 60, .paint = paint_sample_share },
	{ CODE_AT(symbol), "FUNCTION", 16, 6, .is_function = true },
	{ CODE_AT(dso), "OBJECT", 12, 1, 70, .style = DIM },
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
	{ CODE_AT(dso), "OBJECT", 12, 1, 100, .style = DIM },
};

static const struct grid_format tables[] = {
	[FLAT] = { .view = &view_hotspots }, /* `prepare` replaces this with function_format. */
	[TOP_DOWN] = { &view_tree, GRID_COLUMNS(tree_columns), NO_SAMPLES, .keeps_order = true },
	[BOTTOM_UP] = { &view_tree, GRID_COLUMNS(tree_columns), NO_SAMPLES, .keeps_order = true },
	[ALL_EVENTS] = { &view_events, .empty_text = NO_SAMPLES },
	[CALLS] = { &view_calls, GRID_COLUMNS(call_columns),
		    "This function did not run in this time.", .keeps_order = true },
	[SOURCE] = { &view_source, GRID_COLUMNS(source_columns), "There is no source to show.",
		     .keeps_order = true },
};

struct hotspots {
	size_t list_mode;     /* The list that is shown, or that Esc returns to. */
	int list_row;         /* The row that Esc returns to. */
	const char *function; /* The function that is open, or NULL. */
	struct grid_column columns[MOST_SAMPLED + COUNT_OF(event_columns)];
};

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
	grid->is_bottom_up = pane->mode == BOTTOM_UP;
	if (pane->mode == ALL_EVENTS)
		choose_event_columns(grid, hotspots->columns);
	if (pane->mode != FLAT)
		return;
	grid->format = function_format;
	grid->format.default_sort = pane->selection->initial->children
					    ? offsetof(struct hotspot_row, total_pct)
					    : offsetof(struct hotspot_row, self_pct);
}

static void ask(const struct pane *pane, struct question *question)
{
	const struct hotspots *hotspots = pane->state;
	question->query.function = hotspots->function;
	question->query.bottom_up = hotspots->list_mode == BOTTOM_UP;
	question->query.without_start_up = question->view == &view_tree;
	selection_apply_grouping(pane->selection, &question->query, question->view == &view_tree);
}

static void show_list(struct pane *pane, size_t mode, int row)
{
	*(struct hotspots *)pane->state = (struct hotspots){ .list_mode = mode };
	pane_set_mode(pane, mode);
	pane->grid.list.row = row;
}

static void follow_link(struct pane *pane, const struct pane_link *link)
{
	struct hotspots *hotspots = pane->state;
	const char *function = arena_copy_text(&pane->selection->memory, link->name);
	if (!function || link->view == &view_hotspots)
		return;
	if (!hotspots->function)
		hotspots->list_row = pane->grid.list.row;
	hotspots->function = function;
	pane_set_mode(pane, link->view == &view_source ? SOURCE : CALLS);
}

/* The rows of a comparison start with a code_key too, but those of the source do not. */
static const struct code_key *current_code(const struct pane *pane)
{
	return pane->mode == SOURCE ? NULL : grid_current(&pane->grid);
}

static bool act(struct pane *pane, enum action action)
{
	struct hotspots *hotspots = pane->state;
	const struct code_key *row = current_code(pane);
	const char *function = code_row_function(row);
	if (row && action == ACTION_ENTER)
		action = function ? ACTION_CALLS : ACTION_NARROW;
	if (action == ACTION_TREE) {
		size_t lists = ALL_EVENTS +
			       (sampled_events(pane->store, (const char *[MOST_SAMPLED]){ 0 }) > 1);
		show_list(pane, (hotspots->list_mode + !hotspots->function) % lists, 0);
	} else if (action == ACTION_BACK && hotspots->function) {
		show_list(pane, hotspots->list_mode, hotspots->list_row);
	} else if (pane->mode == SOURCE &&
		   (action == ACTION_SOURCE || action == ACTION_CALLS || action == ACTION_ENTER)) {
		code_row_open(pane, ACTION_CALLS, hotspots->function);
	} else if (row && action == ACTION_NARROW && code_row_narrow(pane, row)) {
		show_list(pane, hotspots->list_mode, 0);
	} else {
		return code_row_open(pane, action, function) || pane_act(pane, action);
	}
	return true;
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const struct source_row *line = pane->mode == SOURCE ? pane_row(pane) : NULL;
	const struct code_key *row = current_code(pane);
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
	static const char *const names[] = {
		"", ", top-down", ", bottom-up", ", all events", ", calls of ", ", source of "
	};
	const struct hotspots *hotspots = pane->state;
	if (pane->mode != ALL_EVENTS)
		code_rows_put_event(pane, pen);
	if (hotspots->function)
		pane_put_name(pen, names[pane->mode], hotspots->function);
	else
		pen_put(pen, WARNING, names[pane->mode]);
}

const struct pane_type pane_hotspots = { "Hotspots",           "Hot",
					 PANE_TABLES(tables),  sizeof(struct hotspots),
					 .shows_stacks = true, .ask = ask,
					 .prepare = prepare,   .open = follow_link,
					 .act = act,           .describe = describe,
					 .caption = caption };
