#include "views/graphics/frames.h"

#include "query/losses.h"

#define ROW struct surface_row
#define LONGEST_DELAY_NS (250 * MS) /* between the end of a frame and its report */

static const struct column columns[] = {
	COLUMN(pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
	COLUMN(comm, TEXT, COLUMN_KEY),
	COLUMN(frames, INTEGER),
	COLUMN(fps, REAL),
	COLUMN(p50_ns, DURATION),
	COLUMN(p90_ns, DURATION),
	COLUMN(p99_ns, DURATION),
	COLUMN(max_ns, DURATION),
	COLUMN(janky, INTEGER),
	COLUMN(gpu_ns, DURATION),
	COLUMN(gpu_mean_ns, DURATION),
	COLUMN(surface, TEXT, COLUMN_KEY),
};

/* The frames are sorted by their durations, and the last `timed` of them have one. */
static int64_t percentile(const frame_list *frames, size_t timed, size_t percent)
{
	return timed ? frames->items[frames->count - 1 - timed * (100 - percent) / 100].ns
		     : UNKNOWN;
}

/*
 * Each frame counts for the time since the end of the frame before it, and a frame that the range
 * cuts through counts in part. So a range that lies mostly in one long frame has a low rate.
 */
double frames_per_second(const struct store *store, const struct query *query,
			 const struct track *track)
{
	struct query covered = { .from_ns = FOREVER };
	double count = 0;
	int64_t start_ns = -1;
	struct cursor at = series_from(&track->series, query->from_ns);
	for (; at.row && at.row->time_ns < query->to_ns; cursor_next(&at)) {
		int64_t end_ns = MIN(cursor_end_ns(&at), store->end_ns);
		/* A hole belongs to the frame after it, unless no frame came before. */
		if (start_ns < 0 && (at.row->state == STATE_NONE || is_duration(at.row->value)))
			start_ns = at.row->time_ns;
		if (at.row->state == STATE_NONE)
			continue;
		int64_t from_ns = MAX(start_ns, query->from_ns);
		int64_t to_ns = MIN(end_ns, query->to_ns);
		if (start_ns >= 0 && to_ns > from_ns) {
			count += (double)(to_ns - from_ns) / (double)(end_ns - start_ns);
			covered.from_ns = MIN(covered.from_ns, from_ns);
			covered.to_ns = to_ns;
		}
		start_ns = end_ns;
	}
	/* A frame is reported only when it ends, so a program that is stuck in one reports nothing.
	 */
	if (track->task->def.end_ns >= query->to_ns &&
	    query->to_ns - covered.to_ns > LONGEST_DELAY_NS)
		covered.to_ns = query->to_ns;
	int64_t ns = count > 0 ? query_collected_ns(store, &covered, LANETOP_ROLE_FRAME) : 0;
	return ns > 0 ? count * (double)SECOND / (double)ns : NAN;
}

/* The first frame includes the program's start, so frames that are not timed are left out. */
static int64_t mean_gpu_ns(const frame_list *frames)
{
	int64_t sum_ns = 0;
	int64_t count = 0;
	VEC_EACH(frame, frames) {
		sum_ns += frame->ns >= 0 ? frame->gpu_ns : 0;
		count += frame->ns >= 0 && frame->passes;
	}
	return count ? sum_ns / count : UNKNOWN;
}

static void add_surface(const struct store *store, const struct query *query, frame_list *frames,
			struct table *table)
{
	const struct track *track = frames->items[0].track;
	ROW row = { track->task->def.pid, track->task->def.name, track->name,
		    (int64_t)frames->count, .fps = frames_per_second(store, query, track) };
	bool has_passes = false;
	size_t timed = 0;
	VEC_EACH(frame, frames) {
		row.janky += frame->is_janky;
		row.gpu_ns += frame->gpu_ns;
		has_passes |= frame->passes > 0;
		timed += frame->ns >= 0;
	}
	row.gpu_mean_ns = mean_gpu_ns(frames);
	row.gpu_ns = known_if(has_passes, row.gpu_ns);
	rendered_frames_sort(frames);
	row.p50_ns = percentile(frames, timed, 50);
	row.p90_ns = percentile(frames, timed, 90);
	row.p99_ns = percentile(frames, timed, 99);
	row.max_ns = percentile(frames, timed, 100);
	table_add_row(table, &row);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_VEC frame_list frames = { 0 };
	VEC_EACH(track, &store->tracks) {
		frames.count = 0;
		table->failed |= !rendered_frames_add(&frames, store, query, *track);
		if (frames.count)
			add_surface(store, query, &frames, table);
	}
	TABLE_MARK_ESTIMATED(table, query_lost_events(store, query, LANETOP_ROLE_FRAME), AT(frames),
			     AT(fps));
	rendered_frames_note_absence(store, table);
	table_sort(table, AT(frames), true);
}

const struct view view_frames = {
	"frames", "The count, rate, percentiles of time, and GPU time of each surface's frames",
	FILTER_TASKS, LANETOP_ROLE_FRAME, .run = run
};
