/*
 * The Latency pane: the percentiles of probes, markers, system calls, waits and frames. Enter lists
 * the slowest instances of one of them, and from there the key for the next table shows their
 * histogram, and what was different about the slow ones.
 */
#include "views/latency/latency.h"
#include "base/text.h"
#include "tui/panes/stretch_rows.h"
#include "views/latency/histogram.h"
#include "views/latency/outliers.h"
#include "views/latency/slowest.h"

#define ROW struct latency_row
#define MOST_SLOWEST 200

enum {
	NAMES,
	SLOWEST,
	HISTOGRAM,
	OUTLIERS
};

struct latency {
	struct stretch_page page;
	struct instance_choice chosen;
	int name_row;
};

static void paint_bucket(struct pen *pen, struct grid_cell cell)
{
	int64_t most = 1;
	EACH_ROW(const struct histogram_row, row, cell.table)
		most = MAX(most, row->calls);
	/* Even one slow call must show. */
	pen_bar(pen, COUNTER,
		cell.value > 0 ? fmax(cell.value / (double)most, 1.0 / MAX(pen_room(pen), 1)) : 0);
}

static const struct grid_column name_columns[] = {
	DISTRIBUTION_GRID,
	{ AT(kind), "KIND", 8, 0, 80, .style = ACCENT },
	{ AT(of.name), "NAME", 12, 1, .is_function = true },
};

static const struct grid_column slowest_columns[] = { STRETCH_GRID_TIME, STRETCH_GRID_THREAD,
						      STRETCH_GRID_CAUSE };

static const struct grid_column histogram_columns[] = {
	{ offsetof(struct histogram_row, from_ns), "FROM", 8, .style = PLAIN },
	{ offsetof(struct histogram_row, to_ns), "UNDER", 8, .style = PLAIN },
	{ offsetof(struct histogram_row, calls), "CALLS", 9, .style = BOLD },
	{ offsetof(struct histogram_row, calls), "", 8, 1, .paint = paint_bucket },
};

static const struct grid_column outlier_columns[] = {
	{ offsetof(struct outlier_row, extra_ns), "EXTRA", 9, .style = BOLD },
	{ offsetof(struct outlier_row, slow_ns), "SLOWEST 1%", 10, .min_screen_width = 60 },
	{ offsetof(struct outlier_row, usual_ns), "THE REST", 9, .min_screen_width = 60 },
	STRETCH_GRID_CAUSE,
};

#define NONE_ENDED "None ended in this time."

static const struct grid_format tables[] = {
	[NAMES] = { &view_latency, GRID_COLUMNS(name_columns),
		    "Nothing was timed in this time. To time a function, start a probe on its "
		    "row." },
	[SLOWEST] = { &view_slowest, GRID_COLUMNS(slowest_columns), NONE_ENDED,
		      .default_sort = STRETCH_AT(duration_ns) },
	[HISTOGRAM] = { &view_histogram, GRID_COLUMNS(histogram_columns), NONE_ENDED,
			.keeps_order = true },
	[OUTLIERS] = { &view_outliers, GRID_COLUMNS(outlier_columns),
		       "There is nothing to compare in this time.",
		       .default_sort = offsetof(struct outlier_row, extra_ns) },
};

static bool has_instances(const struct track *track)
{
	return text_list_has(ROLES_OF_INSTANCES, ",", track->role);
}

static void ask(const struct pane *pane, struct question *question)
{
	const struct latency *state = pane->state;
	if (pane->mode == SLOWEST || pane->mode == OUTLIERS)
		stretch_rows_ask(pane, question);
	question->query.of.kind = pane->mode == NAMES ? INSTANCES_ALL : state->chosen.kind;
	question->query.of.name = pane->mode == NAMES ? NULL : state->chosen.name;
	question->query.limit = pane->mode == SLOWEST ? MOST_SLOWEST : 0;
}

static bool act(struct pane *pane, enum action action)
{
	struct latency *state = pane->state;
	const ROW *row = pane->mode == NAMES ? pane_row(pane) : NULL;
	bool has_page = pane->page.lines.all.count;
	if (row && (action == ACTION_ENTER || action == ACTION_TREE)) {
		state->chosen = (struct instance_choice){
			row->of.kind, arena_copy_text(&pane->selection->memory, row->of.name)
		};
		state->name_row = pane->grid.list.row;
		pane_set_mode(pane, action == ACTION_ENTER ? SLOWEST : HISTOGRAM);
	} else if (row && action == ACTION_PROBE && row->of.kind == INSTANCES_MARKERS) {
		pane->request.probe = row->of.name;
	} else if (pane->mode != NAMES && action == ACTION_BACK && !has_page) {
		pane_set_mode(pane, NAMES);
		pane->grid.list.row = state->name_row;
	} else if (pane->mode != NAMES && !has_page &&
		   (action == ACTION_TREE || (action == ACTION_ENTER && pane->mode == HISTOGRAM))) {
		pane_set_mode(pane, pane->mode == OUTLIERS || action == ACTION_ENTER
					    ? SLOWEST
					    : pane->mode + 1);
	} else {
		return (pane->mode == SLOWEST || pane->mode == OUTLIERS ? stretch_rows_act
									: pane_act)(pane, action);
	}
	return true;
}

static struct highlight highlight(const struct pane *pane)
{
	const struct latency *state = pane->state;
	const ROW *row = pane->mode == NAMES ? pane_row(pane) : NULL;
	struct instance_choice of = pane->mode != NAMES ? state->chosen
				    : row               ? row->of
							: (struct instance_choice){ 0 };
	return highlight_of(HIGHLIGHT_MARKER, of.kind == INSTANCES_MARKERS ? of.name : NULL);
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const struct table *table = pane->grid.table;
	if (pane->mode == OUTLIERS && table && table->row_count && table->notes.count)
		buffer_add_text(out, *VEC_LAST(&table->notes));
}

static void caption(const struct pane *pane, struct pen *pen)
{
	const struct latency *state = pane->state;
	if (pane->mode != NAMES)
		pane_put_name(pen, ", calls of ", text_or_empty(state->chosen.name));
}

const struct pane_type pane_latency = {
	TAB_FUNCTIONS,
	{ "Latency" },
	PANE_TABLES(tables),
	sizeof(struct latency),
	.needs_track = has_instances,
	.advice = "To time a function, start as root with --probe FUNCTION.",
	.enter = "open",
	.hints = { { ACTION_TREE, "next table" } },
	.ask = ask,
	.act = act,
	.highlight = highlight,
	.describe = describe,
	.caption = caption,
};
