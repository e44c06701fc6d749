#include "views/graphics/slow_frames.h"

#include "views/graphics/rendered_frames.h"

#define ROW struct slow_frame_row

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(frame, INTEGER),         COLUMN(start_ns, MOMENT),
		COLUMN(duration_ns, DURATION),  COLUMN(janky, BOOLEAN),
		COLUMN(gpu_ns, DURATION),       COLUMN(pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		COLUMN(comm, TEXT, COLUMN_KEY), COLUMN(surface, TEXT, COLUMN_KEY),
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_VEC frame_list frames = { 0 };
	VEC_EACH(track, &store->tracks)
		table->failed |= !rendered_frames_add(&frames, store, query, *track);
	rendered_frames_sort(&frames);
	for (size_t i = frames.count; i--;) {
		const struct rendered_frame *frame = &frames.items[i];
		const struct task_def *task = &frame->track->task->def;
		if (frame->ns >= 0 && table_has_room(table, query->limit))
			TABLE_ADD(table, (int64_t)frame->number, MAX(frame->end_ns - frame->ns, 0),
				  frame->ns, frame->is_janky,
				  known_if(frame->passes, frame->gpu_ns), task->pid, task->name,
				  frame->track->name);
	}
	rendered_frames_note_absence(store, table);
}

const struct view view_slow_frames = { "slow_frames", "Every rendered frame, the slowest first",
				       FILTER_TASKS, LANETOP_ROLE_FRAME, .run = run };
