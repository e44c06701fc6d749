/* The flat table of functions, and the actions on a row of any table of samples. */
#include "tui/panes/code_rows.h"

#include "views/cpu/hotspots.h"
#include "views/cpu/tree.h"

#define ROW struct hotspot_row

void paint_sample_share(struct pen *pen, struct grid_cell cell)
{
	double pct = cell.value;
	pen_bar(pen, pct >= 20 ? BAD : pct >= 5 ? WARNING : GOOD, pct < 0.5 ? 0 : pct / 100);
}

/* If most of a function's time is overhead, such as spinning on a lock, its bar looks different. */
static void paint_self(struct pen *pen, struct grid_cell cell)
{
	double pct = cell.value;
	if (((const ROW *)cell.row)->overhead_pct <= pct / 2) {
		paint_sample_share(pen, cell);
		return;
	}
	struct pen bar = pen_take(pen, pct < 0.5 ? 0 : 1 + (int)(pct / 100 * (pen_room(pen) - 1)));
	pen_fill(&bar, LOCKED, "~", "~");
}

static const struct grid_column columns[] = {
	{ AT(self_pct), "SELF", 6, .style = BOLD },
	{ AT(total_pct), "TOTAL", 7, .min_screen_width = 50 },
	{ AT(samples), "SAMPLES", 9, .min_screen_width = 70 },
	{ AT(self_pct), "SHARE", 8, 1, 60, .paint = paint_self },
	{ AT(overhead_pct), "OVERHEAD", 8, 0, 60, LOCKED, .is_optional = true },
	CODE_TASK_COLUMNS,
	{ AT(code.symbol), "FUNCTION", 16, 6, .is_function = true },
	{ AT(code.line), "LINE", 12, .stretch = 2 },
	{ AT(code.dso), "MODULE", 12, 1, .style = DIM },
};

static uint64_t id_of(const void *row)
{
	return code_key_hash(row);
}

const struct grid_format function_format = { &view_hotspots, GRID_COLUMNS(columns), NO_SAMPLES,
					     .row_id = id_of };

/* In a top-down tree, a branch with at least this share of the samples starts open. */
#define OPEN_PERCENT 10

struct branch_place place_top_down(const void *row)
{
	const struct tree_row *branch = row;
	return (struct branch_place){ (uint64_t)branch->path << 1, branch->depth,
				      branch->total_pct >= OPEN_PERCENT };
}

struct branch_place place_bottom_up(const void *row)
{
	const struct tree_row *branch = row;
	return (struct branch_place){ (uint64_t)branch->path << 1 | 1, branch->depth, false };
}

const char *code_row_function(const struct code_key *row)
{
	return row && (row->kind == CODE_FUNCTION || row->kind == CODE_INLINED) ? row->symbol
										: NULL;
}

bool code_row_narrow(struct pane *pane, const struct code_key *row)
{
	struct selection *selection = pane->selection;
	struct filter filter = selection_filter(selection);
	const char *name = row->kind == CODE_MODULE        ? row->dso
			   : row->kind == CODE_THREAD_NAME ? row->task.comm
							   : row->symbol;
	int64_t id = row->kind == CODE_THREAD ? row->task.tid : row->task.pid;
	if (row->kind == CODE_THREAD || row->kind == CODE_PROCESS)
		name = arena_printf(&selection->memory, "%" PRId64, id);
	return row->kind != CODE_NONE && filter_narrow_to(&filter, row, &selection->memory) &&
	       selection_push_filter(selection, filter, name);
}

bool code_row_open(struct pane *pane, enum action action, const char *function)
{
	if (action == ACTION_PROBE)
		pane->request.probe = function;
	const struct view *view = action == ACTION_SOURCE     ? &view_source
				  : action == ACTION_ASSEMBLY ? &view_assembly
				  : action == ACTION_CALLS    ? &view_calls
							      : NULL;
	if (!function || !view)
		return false;
	pane->request.link.view = view;
	pane->request.link.name = function;
	return true;
}

void code_rows_put_event(const struct pane *pane, struct pen *pen)
{
	const char *events[MOST_SAMPLED];
	const char *event = pane->selection->event;
	if (query_is_off_cpu(&(struct query){ .event = event }))
		pen_put(pen, WARNING,
			strcmp(event, EVENT_BOTH) == 0 ? ", on and off CPU" : ", off CPU");
	else if (sampled_events(pane->store, events) > 1)
		pane_put_name(pen, ", by ", event ? event : events[0]);
}
