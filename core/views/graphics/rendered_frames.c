#include "views/graphics/rendered_frames.h"

#include <math.h>

#include "query/usage.h"

/* The GPU works on a frame at most this much after the frame's end. */
#define LATEST_PASS_NS SECOND

bool track_has_frames(const struct track *track)
{
	return track->task && track->def.kind == LANETOP_TRACK_SLICES &&
	       track_has_role(track, LANETOP_ROLE_FRAME);
}

bool frame_is_janky(const struct store *store, const struct row *row)
{
	return strcmp(store_string(store, row->label), LANETOP_FRAME_JANKY) == 0;
}

static const struct track *passes_of(const struct track *frames)
{
	VEC_EACH(track, &frames->task->tracks)
		if ((*track)->def.parent == frames->def.id &&
		    track_has_role(*track, LANETOP_ROLE_PASS))
			return *track;
	return NULL;
}

static bool is_duration(double ns)
{
	return ns >= 0 && ns < (double)LATEST_NS;
}

/* Both come in the order of the frames' numbers. */
static void add_passes(const struct track *passes, struct shown_frame *frame,
		       const struct shown_frame *last)
{
	for (struct cursor at = series_from(&passes->series,
					    frame->end_ns - MAX(frame->ns, 0) - LATEST_PASS_NS);
	     at.row && at.row->time_ns < last->end_ns + LATEST_PASS_NS; cursor_next(&at)) {
		if (!is_duration(at.row->value) || at.row->flags & ROW_RESUMED)
			continue;
		while (frame < last && frame->number < at.row->address)
			frame++;
		frame->passes += frame->number == at.row->address;
		frame->gpu_ns += frame->number == at.row->address ? (int64_t)at.row->value : 0;
	}
}

bool pacing_gather(const struct store *store, const struct query *query, const struct track *track,
		   frame_list *frames)
{
	size_t first = frames->count;
	for (struct cursor at = series_from(&track->series, query->from_ns);
	     at.row && at.row->time_ns < query->to_ns; cursor_next(&at))
		if (at.row->state != STATE_NONE && at.row->time_ns >= query->from_ns &&
		    !(at.row->flags & ROW_RESUMED) &&
		    !VEC_PUSH(frames,
			      (struct shown_frame){
				      track, at.row->address, MIN(cursor_end_ns(&at), LATEST_NS),
				      is_duration(at.row->value) ? (int64_t)at.row->value : -1,
				      at.row->tid, .is_janky = frame_is_janky(store, at.row) }))
			return false;
	if (frames->count > first && passes_of(track))
		add_passes(passes_of(track), &frames->items[first], VEC_LAST(frames));
	return true;
}

static int by_duration(const void *left, const void *right)
{
	return ORDER(((const struct shown_frame *)left)->ns,
		     ((const struct shown_frame *)right)->ns);
}

static double fps_of(const struct store *store, const frame_list *frames)
{
	const struct shown_frame *first = frames->items;
	int64_t ns = frames->count == 1
			     ? first->ns
			     : query_collected_ns(store, first->end_ns, VEC_LAST(frames)->end_ns,
						  LANETOP_ROLE_FRAME);
	return ns > 0 ? (double)MAX(frames->count - 1, 1) * (double)SECOND / (double)ns : NAN;
}

static void put_surface(const struct store *store, frame_list *frames, struct table *table)
{
	const struct track *track = frames->items[0].track;
	int64_t janky = 0;
	int64_t gpu_ns = 0;
	int64_t with_passes = 0;
	size_t untimed = 0;
	VEC_EACH(frame, frames) {
		janky += frame->is_janky;
		gpu_ns += frame->gpu_ns;
		with_passes += frame->passes > 0;
		untimed += frame->ns < 0;
	}
	table_put_integer(table, track->task->def.pid);
	table_put_text(table, track->task->def.name);
	table_put_integer(table, (int64_t)frames->count);
	table_put_real(table, fps_of(store, frames));
	VEC_SORT(frames, by_duration);
	size_t timed = frames->count - untimed;
	static const size_t percentiles[] = { 50, 90, 99, 100 };
	for (size_t i = 0; i < COUNT_OF(percentiles); i++)
		table_put_if(
			table, timed,
			timed ? frames->items[untimed + (timed * percentiles[i] + 99) / 100 - 1].ns
			      : 0);
	table_put_integer(table, janky);
	table_put_if(table, with_passes, gpu_ns);
	table_put_if(table, with_passes, gpu_ns / MAX(with_passes, 1));
	table_put_text(table, track->name);
}

static bool is_chosen(const struct query *query, const struct track *track)
{
	return track_has_frames(track) && query_has_track(query, track);
}

static void note_absence(const struct store *store, struct table *table)
{
	VEC_EACH(track, &store->tracks)
		if (track_has_frames(*track))
			return;
	table->unmeasured = !usage_find_track(store, LANETOP_ROLE_FRAME);
	table_note(table,
		   table->unmeasured
			   ? "No plugin followed frames in this run; the gpu preset does."
			   : "No frame was seen: the program has shown none by EGL, GLX or Vulkan, "
			     "or it is static or set-user-ID, and so cannot be followed.");
}

static int run_surfaces(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "pid", COLUMN_INTEGER, 0 },          { "comm", COLUMN_TEXT, 0 },
		{ "frames", COLUMN_INTEGER, 0 },       { "fps", COLUMN_REAL, 0 },
		{ "p50_ns", COLUMN_DURATION, 0 },      { "p90_ns", COLUMN_DURATION, 0 },
		{ "p99_ns", COLUMN_DURATION, 0 },      { "max_ns", COLUMN_DURATION, 0 },
		{ "janky", COLUMN_INTEGER, 0 },        { "gpu_ns", COLUMN_DURATION, 0 },
		{ "gpu_mean_ns", COLUMN_DURATION, 0 }, { "surface", COLUMN_TEXT, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	frame_list frames = { 0 };
	VEC_EACH(track, &store->tracks) {
		frames.count = 0;
		table->failed |=
			is_chosen(query, *track) && !pacing_gather(store, query, *track, &frames);
		if (frames.count)
			put_surface(store, &frames, table);
	}
	if (query_losses(store, query, LANETOP_ROLE_FRAME).any[GAP_LOST_EVENTS]) {
		table_mark_estimated(table, "frames");
		table_mark_estimated(table, "fps");
	}
	note_absence(store, table);
	table_sort(table, table_column(table, "frames"), true);
	VEC_FREE(&frames);
	return 0;
}

static int run_slowest(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "frame", COLUMN_INTEGER, 0 },
		{ "start_ns", COLUMN_MOMENT, 0 },
		{ "duration_ns", COLUMN_DURATION, 0 },
		{ "janky", COLUMN_BOOLEAN, 0 },
		{ "gpu_ns", COLUMN_DURATION, 0 },
		{ "pid", COLUMN_INTEGER, 0 },
		{ "comm", COLUMN_TEXT, 0 },
		{ "surface", COLUMN_TEXT, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	frame_list frames = { 0 };
	VEC_EACH(track, &store->tracks)
		table->failed |=
			is_chosen(query, *track) && !pacing_gather(store, query, *track, &frames);
	VEC_SORT(&frames, by_duration);
	for (size_t i = frames.count; i--;) {
		const struct shown_frame *frame = &frames.items[i];
		if (frame->ns < 0 || !table_has_room(table, query->limit))
			continue;
		table_put_integer(table, (int64_t)frame->number);
		table_put_integer(table, MAX(frame->end_ns - frame->ns, 0));
		table_put_integer(table, frame->ns);
		table_put_integer(table, frame->is_janky);
		table_put_if(table, frame->passes, frame->gpu_ns);
		table_put_integer(table, frame->track->task->def.pid);
		table_put_text(table, frame->track->task->def.name);
		table_put_text(table, frame->track->name);
	}
	note_absence(store, table);
	VEC_FREE(&frames);
	return 0;
}

static int run_passes(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "pid", COLUMN_INTEGER, 0 },         { "frame", COLUMN_INTEGER, 0 },
		{ "start_ns", COLUMN_MOMENT, 0 },     { "gpu_ns", COLUMN_DURATION, 0 },
		{ "pass", COLUMN_TEXT, COLUMN_WIDE },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	VEC_EACH(track, &store->tracks) {
		if (!(*track)->task || !track_has_role(*track, LANETOP_ROLE_PASS) ||
		    !query_has_track(query, *track))
			continue;
		for (struct cursor at = series_from(&(*track)->series, query->from_ns);
		     at.row && at.row->time_ns < query->to_ns; cursor_next(&at)) {
			if (!is_duration(at.row->value) || !table_has_room(table, query->limit))
				continue;
			table_put_integer(table, (*track)->task->def.pid);
			table_put_integer(table, (int64_t)at.row->address);
			table_put_integer(table, at.row->time_ns);
			table_put_integer(table, (int64_t)at.row->value);
			table_put_text(table, store_string(store, at.row->label));
		}
	}
	note_absence(store, table);
	return 0;
}

const struct view view_frames = {
	"frames", "Each surface's frames: count, fps, percentiles of their time, and GPU time",
	FILTER_TASKS, LANETOP_ROLE_FRAME, run_surfaces
};
const struct view view_slow_frames = { "slow_frames", "Every frame, the slowest first",
				       FILTER_TASKS, LANETOP_ROLE_FRAME, run_slowest };
const struct view view_passes = { "passes", "The GPU's render passes and flushes, in time order",
				  FILTER_TASKS, LANETOP_ROLE_FRAME, run_passes };
