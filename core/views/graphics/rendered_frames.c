#include "views/graphics/rendered_frames.h"

#include "query/tracks.h"
#include "store/annotation.h"

/* The GPU works on a frame at most this long after the frame's end. */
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

/*
 * Adds the passes to the frames from `frame` to `last`. Both are in the order of the frames'
 * numbers.
 */
static void add_passes(const struct track *passes, struct rendered_frame *frame,
		       const struct rendered_frame *last)
{
	for (struct cursor at = series_from(&passes->series,
					    frame->end_ns - MAX(frame->ns, 0) - LATEST_PASS_NS);
	     at.row && at.row->time_ns < last->end_ns + LATEST_PASS_NS; cursor_next(&at)) {
		if (!is_duration(at.row->value) || at.row->flags & ROW_RESUMED)
			continue;
		uint64_t number = row_frame_number(passes, at.row);
		while (frame < last && frame->number < number)
			frame++;
		frame->passes += frame->number == number;
		frame->gpu_ns += frame->number == number ? (int64_t)at.row->value : 0;
	}
}

bool rendered_frames_add(frame_list *frames, const struct store *store, const struct query *query,
			 const struct track *track)
{
	size_t first = frames->count;
	if (!track_has_frames(track) || !query_has_track(query, track))
		return true;
	EACH_IN_RANGE(at, track, query) {
		const struct row *row = at.row;
		if (row->state == STATE_NONE || row->time_ns < query->from_ns ||
		    row->flags & ROW_RESUMED)
			continue;
		int64_t end_ns = MIN(cursor_end_ns(&at), LATEST_NS);
		int64_t ns = is_duration(row->value) ? (int64_t)row->value : -1;
		struct rendered_frame frame = { track,    row_frame_number(track, row),
						end_ns,   ns,
						row->tid, .is_janky = frame_is_janky(store, row) };
		if (!VEC_PUSH(frames, frame))
			return false;
	}
	if (frames->count > first && passes_of(track))
		add_passes(passes_of(track), &frames->items[first], VEC_LAST(frames));
	return true;
}

static int by_duration(const void *left, const void *right)
{
	return ORDER(((const struct rendered_frame *)left)->ns,
		     ((const struct rendered_frame *)right)->ns);
}

void rendered_frames_sort(frame_list *frames)
{
	VEC_SORT(frames, by_duration);
}

void rendered_frames_note_absence(const struct store *store, struct table *table)
{
	if (track_find(store, track_has_frames))
		return;
	table->unmeasured = !track_of_run(store, LANETOP_ROLE_FRAME);
	table_note(
		table,
		table->unmeasured
			? "No plugin followed frames in this run; use the gpu preset to get them."
			: "No frame was seen: the program has shown none by EGL, GLX or Vulkan, "
			  "or it is static or set-user-ID, and so cannot be followed.");
}
