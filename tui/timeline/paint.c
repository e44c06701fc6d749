/* Turns the sums of a lane's tracks into glyphs and colours. */
#include "tui/timeline/paint.h"

#include "query/tracks.h"
#include "tui/lanes/bands.h"
#include "tui/lanes/chart.h"
#include "tui/lanes/events.h"
#include "tui/lanes/highlight.h"
#include "tui/timeline/frame_graph.h"
#include "views/graphics/rendered_frames.h"

/* To find the longest slice in a cell, at most this many are scanned. */
#define MAX_SLICES_SCANNED 32

/*
 * Shows the mean number of waiting threads as a height. Without colours or blocks it is a digit,
 * which is rounded up, and is dim if waiting was rare.
 */
static struct paint paint_waiters(const struct scene *scene, double waiters, double most)
{
	static const char *const digits[] = { "1", "2", "3", "4", "5", "6", "7", "8", "9", "+" };
	bool has_bars = scene->canvas->colours && !scene->canvas->ascii;
	if (waiters <= 0)
		return has_bars ? (struct paint){ 0 } : (struct paint){ "·", ".", .style = BORDER };
	const char *digit = digits[(int)CLAMP(waiters - 0.25, 0, 9)];
	if (has_bars)
		return (struct paint){ level_glyph(waiters / fmax(most, 1) * 7 / 8, false), digit,
				       .style = LOCKED };
	return (struct paint){ digit, digit, .style = waiters < 0.1 ? DIM : LOCKED | BOLD };
}

unsigned thread_colour(const struct task *thread)
{
	return PALETTE + thread->def.id % PALETTE_SIZE;
}

/*
 * Gives a cell the colour of its longest slice. The first cell of a slice that fills several cells
 * also gets the slice's label.
 */
static void colour_by_slice(const struct lane_sums *sums, size_t index, struct paint *cell)
{
	const struct store *store = sums->store;
	int64_t from_ns = sums->bins.from_ns + (int64_t)index * sums->bins.step_ns;
	struct time_span time = { from_ns, from_ns + sums->bins.step_ns };
	struct cursor longest = event_longest(store, sums->track, time, MAX_SLICES_SCANNED);
	if (!longest.row)
		return;
	const struct row *row = longest.row;
	bool is_cpu = track_has_role(sums->track, LANETOP_ROLE_CPU);
	const struct task *thread = is_cpu ? store_thread_at(store, row->tid, row->time_ns) : NULL;
	cell->style = row->label ? PALETTE + row->label % PALETTE_SIZE : COUNTER;
	cell->style = thread ? thread_colour(thread) : cell->style;
	if (row->time_ns <= from_ns && (!index || row->time_ns > from_ns - sums->bins.step_ns)) {
		cell->label = thread ? thread->def.name : store_string(store, row->label);
		int64_t end_ns = MIN(cursor_end_ns(&longest), store->end_ns);
		cell->label_width = (int)MIN((end_ns - from_ns) / sums->bins.step_ns,
					     (int64_t)(sums->bins.count - index));
	}
}

static bool is_one_thread(const struct lane_sums *sums)
{
	return sums->measure == MEASURE_STATES && sums->tracks == 1 && sums->track &&
	       sums->track->task;
}

static struct paint paint_cell(const struct scene *scene, const struct lane_sums *sums,
			       const struct lane *lane, size_t index)
{
	const struct bin *bin = &sums->bins.items[index];
	double value = sums_value(sums, index);
	if (!sums_has_task(sums, lane->task, index))
		return (struct paint){ 0 };
	if (bin->lost)
		return paint_lost();
	if (!sums->track || isnan(value))
		return paint_unknown(scene);
	if (is_one_thread(sums))
		return (struct paint){ .is_state = true };
	if (sums->measure == MEASURE_WAITERS)
		return paint_waiters(scene, value, sums->high);
	if (sums->track->def.kind == LANETOP_TRACK_INSTANTS && bin->count)
		return (struct paint){ "◆", "|", .style = COUNTER };

	bool is_cpu = sums->measure == MEASURE_STATES || sums->measure == MEASURE_CLOCK ||
		      lane->kind == LANE_CPUS;
	double share = sums->high > sums->low ? (value - sums->low) / (sums->high - sums->low) : 0;
	struct paint cell = paint_level(share, is_cpu ? GOOD : COUNTER);
	/* A counter stays below full height, or the lanes of constant counters would merge. */
	if (sums->measure == MEASURE_LEVEL)
		cell.unicode = level_glyph(share * 7 / 8, false);
	if (sums->measure == MEASURE_BUSY && lane->kind != LANE_CPUS && value > 0)
		colour_by_slice(sums, index, &cell);
	return cell;
}

/* Neighbouring cells with the same function form one box, whose first cell has the label. */
static void paint_chart(const struct chart *chart, int row, struct paint *cells)
{
	for (int column = 0, start = 0; column < chart->columns; column++) {
		const char *name = chart_name(chart, row, column);
		start = name == chart_name(chart, row, start) ? start : column;
		if (name && start == column)
			cells[column] = (struct paint){ .style = PALETTE +
								 hash_text(0, name) % PALETTE_SIZE,
							name,
							.is_box = true };
		cells[start].label_width++;
	}
}

void lane_paint(const struct scene *scene, const struct shown_lane *shown, unsigned running_colour,
		struct paint *cells)
{
	const struct viewport *view = &scene->selection->view;
	const struct lane *lane = shown->lane;
	size_t count = (size_t)view->columns;
	memset(cells, 0, count * sizeof(*cells));
	SCOPED_FREE struct bin *items = array_new(count, sizeof(*items));
	struct lane_sums sums = { scene->store,
				  .bins = { view->from_ns, view->step_ns, count, items } };
	bool is_idle = lane->kind == LANE_IDLE_PROCESSES || lane->kind == LANE_IDLE_THREADS;
	if (!items || (lane->open && !shown->pinned && lane_is_group(lane)))
		return;
	if (lane->chart) {
		paint_chart(lane->chart, lane->chart_row, cells);
		return;
	}
	if (lane->kind == LANE_TRACK && track_has_frames(lane->track)) {
		frame_graph_paint(scene, shown, &sums.bins, cells);
		return;
	}
	if (!is_idle)
		sums_fill(&sums, lane);
	for (size_t i = 0; i < count && (sums.track || lane->task); i++)
		cells[i] = paint_cell(scene, &sums, lane, i);
	if (is_one_thread(&sums))
		bands_paint(scene, &sums, running_colour, cells);
	highlight_paint(scene, lane, cells);
	if (is_one_thread(&sums) && scene->canvas->colours)
		bands_add_names(scene, sums.track->task, cells);
}
