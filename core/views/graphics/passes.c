#include "views/graphics/passes.h"

#include "store/annotation.h"
#include "views/graphics/rendered_frames.h"

#define ROW struct pass_row

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(pid, INTEGER, COLUMN_KEY | COLUMN_TASK_ID),
		COLUMN(frame, INTEGER),
		COLUMN(start_ns, MOMENT),
		COLUMN(gpu_ns, DURATION),
		COLUMN(pass, TEXT, COLUMN_WIDE),
	};
	TABLE_ADD_COLUMNS(table, columns);
	VEC_EACH(track, &store->tracks) {
		if (!(*track)->task || !track_has_role(*track, LANETOP_ROLE_PASS) ||
		    !query_has_track(query, *track))
			continue;
		EACH_IN_RANGE(at, *track, query)
			if (is_duration(at.row->value) && table_has_room(table, query->limit))
				TABLE_ADD(table, (*track)->task->def.pid,
					  (int64_t)row_frame_number(*track, at.row),
					  at.row->time_ns, (int64_t)at.row->value,
					  store_string(store, at.row->label));
	}
	rendered_frames_note_absence(store, table);
}

const struct view view_passes = { "passes", "The GPU's render passes and flushes, in time order",
				  FILTER_TASKS, LANETOP_ROLE_FRAME, .run = run };
