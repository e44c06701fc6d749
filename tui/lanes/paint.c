/* Adds up a lane's tracks for each column, and turns the sums into glyphs and colours. */
#include "tui/lanes/paint.h"

#include "query/bins.h"
#include "query/thread_times.h"
#include "query/tracks.h"
#include "store/annotation.h"
#include "tui/lanes/chart.h"
#include "tui/lanes/events.h"
#include "tui/terminal/canvas.h"
#include "views/graphics/rendered_frames.h"

/* A thread that ran for less than this share of a cell is drawn as asleep. */
#define FAINT_SHARE 0.05
/* To find the longest slice or frame in a cell, at most this many are scanned. */
#define MAX_SLICES_SCANNED 32
#define MAX_FRAMES_SCANNED 4096

/* What a lane's bins hold, which decides how a bin becomes a value. */
enum measure {
	MEASURE_STATES,
	MEASURE_BUSY,
	MEASURE_CLOCK,
	MEASURE_COUNT,
	MEASURE_WAITERS,
	MEASURE_LEVEL,
	MEASURE_NOTHING
};

/* The sums of a lane's tracks, with one bin for each cell. */
struct lane_sums {
	const struct store *store;
	struct bins bins;
	/* A thread's waits for locks. It has no items for a lane's figure. */
	struct bins lock_waits;
	enum measure measure;
	const struct track *track; /* The first track that was added. */
	size_t tracks;
	double low, high; /* The values that are drawn as an empty cell and as a full cell. */
};

static enum measure measure_of(const struct track *track)
{
	if (track_is_counter(track))
		return MEASURE_LEVEL;
	if (track_is_lock(track))
		return MEASURE_WAITERS;
	if (track->def.kind == LANETOP_TRACK_SLICES)
		return track_has_role(track, LANETOP_ROLE_STATE) ? MEASURE_STATES : MEASURE_BUSY;
	if (track->def.kind == LANETOP_TRACK_GROUP)
		return MEASURE_NOTHING;
	return track->def.kind == LANETOP_TRACK_SAMPLES && strcmp(track->unit, "ns") == 0
		       ? MEASURE_CLOCK
		       : MEASURE_COUNT;
}

static void add_track(struct lane_sums *sums, const struct track *track)
{
	if (sums->track && measure_of(track) != sums->measure)
		return;
	bins_add_track(&sums->bins, sums->store, track);
	if (sums->tracks++)
		return;
	sums->track = track;
	sums->measure = measure_of(track);
	bins_add_gaps(&sums->bins, sums->store, track, true);
	if (sums->measure != MEASURE_STATES || !track->task || !sums->lock_waits.items)
		return;
	/* Users look for a thread's samples in its lane, so lost samples are marked there too. */
	const struct track *samples = task_track(track->task, LANETOP_ROLE_SAMPLE);
	if (samples)
		bins_add_gaps(&sums->bins, sums->store, samples, false);
	VEC_EACH(waits, &track->task->tracks)
		if (track_waits(*waits) == WAITS_LOCK)
			bins_add_track(&sums->lock_waits, sums->store, *waits);
}

static bool is_group(const struct lane *lane)
{
	return lane->kind != LANE_THREAD &&
	       (lane->kind != LANE_TRACK || lane->track->def.kind == LANETOP_TRACK_GROUP);
}

/*
 * A group of CPUs, locks or threads shows their sum. Any other group shows its utilisation if it
 * has such a track, or else its first track.
 */
static void sum_lane(struct lane_sums *sums, const struct lane *lane)
{
	sums->measure = MEASURE_NOTHING;
	bool is_sum =
		lane->kind == LANE_CPUS || lane->kind == LANE_LOCKS || lane->kind == LANE_PROCESS;
	for (size_t i = 1; !is_sum && i <= lane->descendants && is_group(lane); i++)
		if (lane[i].kind == LANE_TRACK && !sums->track &&
		    (track_has_role(lane[i].track, LANETOP_ROLE_GPU_BUSY) ||
		     track_has_role(lane[i].track, LANETOP_ROLE_CPU_BUSY)))
			add_track(sums, lane[i].track);
	for (size_t i = 0; i <= lane->descendants && (is_sum || !sums->track); i++) {
		const struct lane *member = lane + i;
		if (member->track && member->track->def.kind != LANETOP_TRACK_GROUP &&
		    member->kind != LANE_PLUGIN &&
		    (lane->kind != LANE_PROCESS || member->kind == LANE_THREAD))
			add_track(sums, member->track);
	}
}

/* Returns whether the lane's task existed during a bin. */
static bool is_alive(const struct lane_sums *sums, const struct task *task, size_t index)
{
	return bins_overlap_ns(&sums->bins, sums->store, index, task ? task->def.start_ns : 0,
			       task ? task->def.end_ns : FOREVER) > 0;
}

/*
 * Returns a bin's value in CPUs, in events per second, or in the counter's unit. Returns NaN if the
 * value is not known.
 */
static double value_of(const struct lane_sums *sums, size_t index)
{
	const struct bin *bin = &sums->bins.items[index];
	double known_ns = (double)bin_known_ns(bin);
	double length_ns = (double)bins_overlap_ns(&sums->bins, sums->store, index, 0, FOREVER) -
			   (double)bin->not_collected_ns;
	if (length_ns <= 0)
		return NAN;
	switch (sums->measure) {
	case MEASURE_STATES:
		return known_ns > 0 ? (double)bin->ns[STATE_RUNNING] / length_ns : NAN;
	case MEASURE_BUSY:
		return known_ns / length_ns;
	case MEASURE_CLOCK:
	case MEASURE_WAITERS:
		return bin->sum / length_ns;
	case MEASURE_COUNT:
		return (double)bin->count * (double)SECOND / length_ns;
	case MEASURE_LEVEL:
		return known_ns > 0 ? bin->sum / known_ns : NAN;
	default:
		return NAN;
	}
}

static void choose_scale(struct lane_sums *sums, const struct lane *lane)
{
	for (size_t i = 0; i < sums->bins.count; i++) {
		sums->low = fmin(sums->low, value_of(sums, i));
		sums->high = fmax(sums->high, value_of(sums, i));
	}
	if (lane->kind == LANE_CPUS)
		sums->high = (double)sums->tracks;
	else if (sums->measure <= MEASURE_CLOCK)
		sums->high = sums->tracks > 1 ? fmax(ceil(sums->high - 0.05), 1) : 1;
	else if (strcmp(sums->track->unit, "%") == 0 &&
		 sums->track->def.kind == LANETOP_TRACK_LEVEL)
		sums->high = fmax(sums->high, 100);
	else if (strcmp(track_unit(sums->track).text, "ns/s") == 0)
		sums->high = fmax(ceil(sums->high / (double)SECOND - 0.05), 1) * (double)SECOND;
}

static struct paint glyph(const char *text, unsigned style)
{
	return (struct paint){ text, text, .style = style };
}

static struct paint level(double share, unsigned style)
{
	return (struct paint){ level_glyph(share, false), level_glyph(share, true),
			       .style = share > 0 ? style : BORDER };
}

/* Shows the mean number of waiting threads, rounded up. The digit is dim if waiting was rare. */
static struct paint paint_waiters(double waiters)
{
	static const char *const digits[] = { "1", "2", "3", "4", "5", "6", "7", "8", "9", "+" };
	if (waiters <= 0)
		return (struct paint){ "·", ".", .style = BORDER };
	return glyph(digits[(int)CLAMP(waiters - 0.25, 0, 9)],
		     waiters < 2 * FAINT_SHARE ? DIM : LOCKED | BOLD);
}

/*
 * A thread that waits for a lock is asleep or runnable, so the lock's time is first subtracted from
 * those two states. The cell then shows the state with the most time.
 */
static struct paint paint_state(struct bin bin, int64_t lock_ns)
{
	double share = (double)bin.ns[STATE_RUNNING] / (double)bin_known_ns(&bin);
	bin.ns[STATE_RUNNABLE] -= MAX(lock_ns - bin.ns[STATE_SLEEPING], 0);
	bin.ns[STATE_SLEEPING] -= lock_ns;
	enum state most = STATE_SLEEPING;
	for (enum state state = 0; state < STATE_NONE; state++)
		most = bin.ns[state] > bin.ns[most] ? state : most;
	if (lock_ns > bin.ns[most])
		return glyph("L", LOCKED);
	if (most == STATE_RUNNING || (most == STATE_SLEEPING && share >= FAINT_SHARE))
		return level(share, GOOD);
	unsigned style = most == STATE_SLEEPING && share > 0 ? GOOD : state_style(most);
	return (struct paint){ state_glyph(most, false), state_glyph(most, true), .style = style };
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
	struct span time = { from_ns, from_ns + sums->bins.step_ns };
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

static struct paint paint_cell(const struct lane_sums *sums, const struct lane *lane, size_t index)
{
	const struct bin *bin = &sums->bins.items[index];
	double value = value_of(sums, index);
	if (!is_alive(sums, lane->task, index))
		return glyph(NULL, PLAIN);
	if (bin->lost)
		return glyph("!", BAD | BOLD);
	if (!sums->track || isnan(value))
		return glyph("?", DIM);
	if (sums->measure == MEASURE_STATES && sums->tracks == 1)
		return paint_state(*bin, bin_known_ns(&sums->lock_waits.items[index]));
	if (sums->measure == MEASURE_WAITERS)
		return paint_waiters(value);
	if (sums->track->def.kind == LANETOP_TRACK_INSTANTS && bin->count)
		return (struct paint){ "◆", "|", .style = COUNTER };

	bool is_cpu = sums->measure == MEASURE_STATES || sums->measure == MEASURE_CLOCK ||
		      lane->kind == LANE_CPUS;
	double share = sums->high > sums->low ? (value - sums->low) / (sums->high - sums->low) : 0;
	struct paint cell = level(share, is_cpu ? GOOD : COUNTER);
	/* A counter stays below full height, or the lanes of constant counters would merge. */
	if (sums->measure == MEASURE_LEVEL)
		cell.unicode = level_glyph(share * 7 / 8, false);
	if (sums->measure == MEASURE_BUSY && lane->kind != LANE_CPUS && value > 0)
		colour_by_slice(sums, index, &cell);
	return cell;
}

static void paint_tracks(struct lane_sums *sums, const struct lane *lane, struct paint *cells)
{
	sum_lane(sums, lane);
	if (sums->track)
		choose_scale(sums, lane);
	for (size_t i = 0; i < sums->bins.count && (sums->track || lane->task); i++)
		cells[i] = paint_cell(sums, lane, i);
}

static const struct row *longest_frame(const struct track *track, int64_t from_ns, int64_t to_ns)
{
	const struct row *longest = NULL;
	struct cursor at = series_from(&track->series, from_ns);
	for (int seen = 0; at.row && at.row->time_ns < to_ns && seen < MAX_FRAMES_SCANNED;
	     seen++, cursor_next(&at))
		if (at.row->state != STATE_NONE &&
		    (!longest || isnan(longest->value) || at.row->value > longest->value))
			longest = at.row;
	return longest;
}

/*
 * Each cell's height shows the longest frame in it, and an average frame fills half of the cell. A
 * janky frame is marked. If frames are wider than a cell, their colours alternate.
 */
static void paint_frames(const struct store *store, struct bins *bins, const struct track *track,
			 struct paint *cells)
{
	bins_add_gaps(bins, store, track, true);
	struct totals all = series_totals(&track->series, store->begin_ns, store->end_ns);
	double mean_ns = (double)totals_known_ns(&all) / (double)MAX(all.count[STATE_ACTIVE], 1);
	for (size_t i = 0; i < bins->count; i++) {
		int64_t from_ns = bins->from_ns + (int64_t)i * bins->step_ns;
		int64_t to_ns = from_ns < store->end_ns ? from_ns + bins->step_ns : INT64_MIN;
		const struct row *row = longest_frame(track, from_ns, to_ns);
		if (bins->items[i].lost) {
			cells[i] = glyph("!", BAD | BOLD);
		} else if (row && frame_is_janky(store, row)) {
			cells[i] = glyph("J", BAD | SOLID);
		} else if (row) {
			bool alternates =
				mean_ns > (double)bins->step_ns && row_frame_number(track, row) % 2;
			cells[i] = level(row->value / mean_ns / 2, GOOD);
			cells[i].style = alternates ? PALETTE + 3 : GOOD;
		} else if (bins->items[i].not_collected_ns) {
			cells[i] = glyph("?", DIM);
		}
	}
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
							.is_function = true };
		cells[start].label_width++;
	}
}

void lane_paint(const struct store *store, const struct viewport *view, const struct lane *lane,
		bool members_are_hidden, struct paint *cells)
{
	size_t count = (size_t)view->columns;
	memset(cells, 0, count * sizeof(*cells));
	SCOPED_FREE struct bin *items = array_new(2 * count, sizeof(*items));
	if (!items)
		return;
	struct bins bins = { view->from_ns, view->step_ns, count, items };
	struct lane_sums sums = { store, bins, .lock_waits = bins };
	sums.lock_waits.items += count;
	if (lane->chart)
		paint_chart(lane->chart, lane->chart_row, cells);
	else if (lane->kind == LANE_TRACK && track_has_frames(lane->track))
		paint_frames(store, &bins, lane->track, cells);
	else if (members_are_hidden || !is_group(lane))
		paint_tracks(&sums, lane, cells);
}

/* The running time of a lane's threads that lies outside their running slices. */
static int64_t switching_ns(const struct lane *lane, struct span span)
{
	struct query range = { .from_ns = span.from_ns, .to_ns = span.to_ns };
	size_t members = lane->kind == LANE_PROCESS ? lane->descendants : 0;
	int64_t ns = 0;
	for (const struct lane *member = lane; member <= lane + members; member++)
		if (member->kind == LANE_THREAD && task_track(member->task, LANETOP_ROLE_SWITCHING))
			ns += thread_times(&range, member->task).switching_ns;
	return ns;
}

struct label lane_figure(const struct store *store, const struct viewport *view,
			 const struct lane *lane)
{
	struct span span = viewport_selected_past(view);
	struct bin bin = { 0 };
	int64_t length_ns = MAX(span.to_ns - span.from_ns, 1);
	struct lane_sums sums = { store, .bins = { span.from_ns, length_ns, 1, &bin } };
	sum_lane(&sums, lane);
	bin.ns[STATE_RUNNING] += switching_ns(lane, span);
	double value = value_of(&sums, 0);
	if (!sums.track || lane->kind == LANE_CHART_ROW || !is_alive(&sums, lane->task, 0))
		return (struct label){ "" };
	if (isnan(value))
		return (struct label){ "?" };
	if (sums.measure == MEASURE_LEVEL)
		return format_quantity(value, track_unit(sums.track).text);
	if (sums.measure == MEASURE_WAITERS) {
		const char *tilde = sums.track->def.estimated || bin.lost ? "~" : "";
		return bin.sum < 9.95e7
			       ? label_printf("%s%.0fms", tilde, bin.sum / 1e6)
			       : label_printf("%s%.*fs", tilde, bin.sum < 9.95e9, bin.sum / 1e9);
	}
	if (sums.measure == MEASURE_COUNT || track_has_frames(sums.track))
		return format_quantity((double)bin.count, "");
	/* As in top, 100% is one core, for a thread as for a process or a group of CPUs. */
	double percent = 100 * value;
	bool estimated = bin.lost || sums.measure == MEASURE_CLOCK ||
			 track_estimates(sums.track, STATE_RUNNING);
	return label_printf("%s%.*f%%", estimated ? "~" : "", percent > 0 && percent < 9.95,
			    percent);
}
