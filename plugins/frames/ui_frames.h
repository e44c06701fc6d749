/* Finds the frames of Android's UI framework in its atrace slices. */
#pragma once

#include "common/atrace.h"
#include "surfaces.h"

struct thread {
	struct task task;
	uint32_t depth;       /* how many atrace slices are open */
	uint32_t frame_depth; /* the depth of the slice that is drawing a frame, or 0 */
	int64_t frame_start_ns;
};

struct ui_frames {
	const struct lanetop_host *host;
	const struct task_table *tasks;
	struct lanetop_perf_field text;
};

/* Subscribes to atrace. Set `host` and `tasks` first. A failure gives the user a note. */
void ui_frames_open(struct ui_frames *ui);
