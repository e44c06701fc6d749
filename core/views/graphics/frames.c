#include "views/graphics/frames.h"

#include "query/losses.h"

#define ROW struct surface_row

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

static double fps_of(const struct store *store, const frame_list *frames)
{
	const struct rendered_frame *first = frames->items;
	struct query between = { .from_ns = first->end_ns, .to_ns = VEC_LAST(frames)->end_ns };
	int64_t ns = frames->count == 1 ? first->ns
					: query_collected_ns(store, &between, LANETOP_ROLE_FRAME);
	return ns > 0 ? (double)MAX(frames->count - 1, 1) * (double)SECOND / (double)ns : NAN;
}

static void add_surface(const struct store *store, frame_list *frames, struct table *table)
{
	const struct track *track = frames->items[0].track;
	ROW row = { track->task->def.pid, track->task->def.name, track->name,
		    (int64_t)frames->count, .fps = fps_of(store, frames) };
	int64_t with_passes = 0;
	size_t timed = 0;
	VEC_EACH(frame, frames) {
		row.janky += frame->is_janky;
		row.gpu_ns += frame->gpu_ns;
		with_passes += frame->passes > 0;
		timed += frame->ns >= 0;
	}
	row.gpu_mean_ns = with_passes ? row.gpu_ns / with_passes : UNKNOWN;
	row.gpu_ns = known_if(with_passes, row.gpu_ns);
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
			add_surface(store, &frames, table);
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
