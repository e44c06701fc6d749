/* Chooses the glyph and colour of each cell of a lane. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "query/bins.h"
#include "tui/screen.h"
#include "views/graphics/frames.h"

/* Under this share of running, a cell is drawn as asleep. */
#define FAINT_SHARE 0.05
#define MOST_SLICES_SEEN 32 /* in one cell, to choose its colour */

/* What a lane's bins hold, and so how they are read. */
enum measure {
	MEASURE_STATES,
	MEASURE_BUSY,
	MEASURE_CLOCK,
	MEASURE_COUNT,
	MEASURE_WAITERS,
	MEASURE_LEVEL,
	MEASURE_NOTHING
};

struct reading {
	const struct screen *screen;
	struct bins bins;
	struct bins lock_waits; /* of a thread; it may have no items */
	enum measure measure;
	const struct track *track; /* the first that was added */
	size_t tracks;
	struct span alive;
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

static void add_track(struct reading *reading, const struct track *track)
{
	if (!track || (reading->track && measure_of(track) != reading->measure))
		return;
	if (!reading->track) {
		reading->track = track;
		reading->measure = measure_of(track);
		bins_add_gaps(&reading->bins, reading->screen->store, track, true);
		/* A thread's lane is also where its samples are looked for. */
		const struct track *samples =
			reading->measure == MEASURE_STATES && reading->bins.count > 1 && track->task
				? task_track(track->task, LANETOP_ROLE_SAMPLE)
				: NULL;
		if (samples)
			bins_add_gaps(&reading->bins, reading->screen->store, samples, false);
	}
	reading->tracks++;
	bins_add_track(&reading->bins, reading->screen->store, track);
	if (reading->measure == MEASURE_STATES && reading->lock_waits.items && track->task &&
	    reading->tracks == 1)
		VEC_EACH(waits, &track->task->tracks)
			if (track_waits(*waits) == WAITS_LOCK)
				bins_add_track(&reading->lock_waits, reading->screen->store,
					       *waits);
}

static bool is_group(const struct lane *lane)
{
	return lane->kind != LANE_THREAD &&
	       (lane->kind != LANE_TRACK || lane->track->def.kind == LANETOP_TRACK_GROUP);
}

/* A group is the sum of its CPUs or threads, or else stands for its utilisation or its first track.
 */
static void read_lane(struct reading *reading, const struct lane *lane)
{
	reading->measure = MEASURE_NOTHING;
	reading->alive = lane->task
				 ? (struct span){ lane->task->def.start_ns, lane->task->def.end_ns }
				 : (struct span){ 0, FOREVER };
	bool sums =
		lane->kind == LANE_CPUS || lane->kind == LANE_LOCKS || lane->kind == LANE_PROCESS;
	for (size_t i = 1; !sums && i <= lane->descendants && is_group(lane); i++)
		if (lane[i].kind == LANE_TRACK && !reading->track &&
		    (track_has_role(lane[i].track, LANETOP_ROLE_GPU_BUSY) ||
		     track_has_role(lane[i].track, LANETOP_ROLE_CPU_BUSY)))
			add_track(reading, lane[i].track);
	for (size_t i = 0; i <= lane->descendants && (sums || !reading->track); i++) {
		const struct lane *member = lane + i;
		if (member->track && member->track->def.kind != LANETOP_TRACK_GROUP &&
		    member->kind != LANE_PLUGIN &&
		    (lane->kind != LANE_PROCESS || member->kind == LANE_THREAD))
			add_track(reading, member->track);
	}
}

static double alive_ns(const struct reading *reading, size_t index)
{
	return (double)bins_overlap_ns(&reading->bins, reading->screen->store, index,
				       reading->alive.from_ns, reading->alive.to_ns);
}

/* In CPUs, events a second, or the counter's unit. NaN if it is not known. */
static double value_of(const struct reading *reading, size_t index)
{
	const struct bin *bin = &reading->bins.items[index];
	double known_ns = (double)bin_known_ns(bin);
	double length_ns =
		(double)bins_overlap_ns(&reading->bins, reading->screen->store, index, 0, FOREVER) -
		(double)bin->not_collected_ns;
	if (length_ns <= 0)
		return NAN;
	switch (reading->measure) {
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

/* The values that fill a cell and that leave it empty. */
static void choose_scale(const struct reading *reading, const struct lane *lane, double *low,
			 double *high)
{
	*low = *high = 0;
	for (size_t i = 0; i < reading->bins.count; i++) {
		*low = fmin(*low, value_of(reading, i));
		*high = fmax(*high, value_of(reading, i));
	}
	if (lane->kind == LANE_CPUS)
		*high = (double)reading->tracks;
	else if (reading->measure <= MEASURE_CLOCK)
		*high = reading->tracks > 1 ? fmax(ceil(*high - 0.05), 1) : 1;
	else if (strcmp(reading->track->unit, "%") == 0 &&
		 reading->track->def.kind == LANETOP_TRACK_LEVEL)
		*high = fmax(*high, 100);
	else if (strcmp(track_unit(reading->track).text, "ns/s") == 0)
		*high = fmax(ceil(*high / (double)SECOND - 0.05), 1) * (double)SECOND;
}

static struct paint glyph(const char *text, unsigned style)
{
	return (struct paint){ text, text, style, NULL, 0, false };
}

static struct paint level(double share, unsigned style)
{
	return (struct paint){ level_glyph(share, false),
			       level_glyph(share, true),
			       share > 0 ? style : FRAME,
			       NULL,
			       0,
			       false };
}

/* The mean number, rounded up; faint where there is seldom any. */
static struct paint paint_waiters(double waiters)
{
	static const char *const digits[] = { "1", "2", "3", "4", "5", "6", "7", "8", "9", "+" };
	if (waiters <= 0)
		return (struct paint){ "·", ".", FRAME, NULL, 0, false };
	return glyph(digits[(int)CLAMP(waiters - 0.25, 0, 9)],
		     waiters < 2 * FAINT_SHARE ? DIM : LOCKED | BOLD);
}

/* A wait for a lock is asleep or runnable; it is taken out of those. */
static struct paint paint_state(struct bin states, int64_t lock_ns)
{
	const struct bin *bin = &states;
	double share = (double)bin->ns[STATE_RUNNING] / (double)bin_known_ns(bin);
	states.ns[STATE_RUNNABLE] -= MAX(lock_ns - states.ns[STATE_SLEEPING], 0);
	states.ns[STATE_SLEEPING] -= lock_ns;
	enum state most = STATE_SLEEPING;
	for (enum state state = 0; state < STATE_NONE; state++)
		most = bin->ns[state] > bin->ns[most] ? state : most;
	if (lock_ns > bin->ns[most])
		return glyph("L", LOCKED);
	if (most == STATE_RUNNING || (most == STATE_SLEEPING && share >= FAINT_SHARE))
		return level(share, GOOD);
	return (struct paint){ state_glyph(most, false),
			       state_glyph(most, true),
			       most == STATE_SLEEPING && share > 0 ? GOOD : state_style(most),
			       NULL,
			       0,
			       false };
}

unsigned thread_colour(const struct task *thread)
{
	return PALETTE + thread->def.id % PALETTE_SIZE;
}

/* A cell takes the colour of its longest slice, and a slice that fills several carries its label.
 */
static void dress_slices(const struct reading *reading, size_t index, struct paint *cell)
{
	const struct store *store = reading->screen->store;
	int64_t from_ns = reading->bins.from_ns + (int64_t)index * reading->bins.step_ns;
	int64_t to_ns = from_ns + reading->bins.step_ns;
	struct cursor longest = { 0 };
	int64_t longest_ns = 0;
	struct cursor at = series_from(&reading->track->series, from_ns);
	for (int seen = 0; at.row && at.row->time_ns < to_ns && seen < MOST_SLICES_SEEN;
	     seen++, cursor_next(&at)) {
		int64_t end_ns = cursor_end_ns(&at);
		int64_t length_ns = MIN(end_ns, to_ns) - MAX(at.row->time_ns, from_ns);
		if (at.row->state != STATE_NONE && length_ns > longest_ns) {
			longest = at;
			longest_ns = length_ns;
		}
	}
	if (!longest.row)
		return;
	const struct row *row = longest.row;
	const struct task *thread = track_has_role(reading->track, LANETOP_ROLE_CPU)
					    ? store_thread_at(store, row->tid, row->time_ns)
					    : NULL;
	cell->style = thread       ? thread_colour(thread)
		      : row->label ? PALETTE + row->label % PALETTE_SIZE
				   : COUNTER;
	if (row->time_ns <= from_ns && (!index || row->time_ns > from_ns - reading->bins.step_ns)) {
		cell->label = thread ? thread->def.name : store_string(store, row->label);
		int64_t end_ns = MIN(cursor_end_ns(&longest), store->end_ns);
		cell->label_width = (int)MIN((end_ns - from_ns) / reading->bins.step_ns,
					     (int64_t)(reading->bins.count - index));
	}
}

static struct paint paint_cell(const struct reading *reading, const struct lane *lane, size_t index,
			       double low, double high)
{
	const struct bin *bin = &reading->bins.items[index];
	double value = value_of(reading, index);
	if (alive_ns(reading, index) <= 0)
		return glyph(NULL, PLAIN);
	if (bin->lost)
		return glyph("!", BAD | BOLD);
	if (!reading->track || isnan(value))
		return glyph("?", DIM);
	if (reading->measure == MEASURE_STATES && reading->tracks == 1)
		return paint_state(*bin, bin_known_ns(&reading->lock_waits.items[index]));
	if (reading->measure == MEASURE_WAITERS)
		return paint_waiters(value);
	if (reading->track->def.kind == LANETOP_TRACK_INSTANTS && bin->count)
		return (struct paint){ "◆", "|", COUNTER, NULL, 0, false };

	bool is_cpu = reading->measure == MEASURE_STATES || reading->measure == MEASURE_CLOCK ||
		      lane->kind == LANE_CPUS;
	struct paint cell =
		level(high > low ? (value - low) / (high - low) : 0, is_cpu ? GOOD : COUNTER);
	if (reading->measure == MEASURE_LEVEL && high > low) /* or steady ones would merge */
		cell.unicode = level_glyph((value - low) / (high - low) * 7 / 8, false);
	if (reading->measure == MEASURE_BUSY && lane->kind != LANE_CPUS && value > 0)
		dress_slices(reading, index, &cell);
	return cell;
}

void lane_paint(const struct screen *screen, const struct lane *lane, bool alone,
		struct paint *cells)
{
	const struct viewport *view = &screen->view;
	size_t count = (size_t)view->columns;
	memset(cells, 0, count * sizeof(*cells));
	if (lane->chart) {
		chart_paint(screen, lane, cells);
		return;
	}
	if (lane->kind == LANE_TRACK && track_has_frames(lane->track)) {
		frame_lane_paint(screen, lane->track, cells);
		return;
	}
	struct reading reading = {
		screen,
		{ view->from_ns, view->step_ns, count,
		  is_group(lane) && !alone ? NULL : calloc(2 * count, sizeof(struct bin)) },
		.tracks = 0
	};
	if (!reading.bins.items)
		return;
	reading.lock_waits = reading.bins;
	reading.lock_waits.items += count;
	read_lane(&reading, lane);
	double low = 0;
	double high = 0;
	if (reading.track)
		choose_scale(&reading, lane, &low, &high);
	for (size_t i = 0; i < count && (reading.track || lane->task); i++)
		cells[i] = paint_cell(&reading, lane, i, low, high);
	free(reading.bins.items);
}

struct label lane_figure(const struct screen *screen, const struct lane *lane)
{
	struct span span = viewport_subject(&screen->view);
	struct bin bin = { 0 };
	struct reading reading = { screen,
				   { span.from_ns,
				     MAX(MIN(span.to_ns, screen->store->end_ns) - span.from_ns, 1),
				     1, &bin },
				   .tracks = 0 };
	read_lane(&reading, lane);
	double value = value_of(&reading, 0);
	struct label figure = { "" };
	if (!reading.track || lane->kind == LANE_CHART_ROW || alive_ns(&reading, 0) <= 0)
		return figure;
	if (isnan(value))
		return (struct label){ "?" };
	if (reading.measure == MEASURE_LEVEL)
		return format_quantity(value, track_unit(reading.track).text);
	if (reading.measure == MEASURE_WAITERS) {
		snprintf(figure.text, sizeof(figure.text),
			 bin.sum >= 9.95e9   ? "%s%.0fs"
			 : bin.sum >= 9.95e7 ? "%s%.1fs"
					     : "%s%.0fms",
			 reading.track->def.estimated || bin.lost ? "~" : "",
			 bin.sum / (bin.sum >= 9.95e7 ? 1e9 : 1e6));
		return figure;
	}
	if (reading.measure == MEASURE_COUNT || track_has_frames(reading.track))
		return format_quantity((double)bin.count, "");
	double percent = 100 * value / (lane->kind == LANE_CPUS ? (double)reading.tracks : 1);
	bool estimated = bin.lost || reading.measure == MEASURE_CLOCK ||
			 reading.track->def.estimated >> STATE_RUNNING & 1;
	snprintf(figure.text, sizeof(figure.text), "%s%.*f%%", estimated ? "~" : "",
		 percent > 0 && percent < 9.95, percent);
	return figure;
}
