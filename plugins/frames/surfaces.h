/* Emits the frames that a process draws, with one track for each of its surfaces (windows). */
#pragma once

#include "base/android/ui_frames.h"
#include "base/frames/jank.h"
#include "common/host.h"
#include "common/task_table.h"

#define MOST_SURFACES 8

struct surface {
	const struct lanetop_host *host;
	uint32_t process;
	uint64_t key;
	uint32_t track, pass_track, fps_track;
	uint64_t count;
	int64_t end_ns; /* the end of the last frame, or 0 if that is not known */
	struct recent_frames recent;
	int64_t counted_from_ns, counted; /* the frames for the next value of the frame rate */
};

struct process {
	struct task task;
	struct surface surfaces[MOST_SURFACES];
	size_t surface_count;
	struct ui_frames ui;
};

struct frame {
	int64_t start_ns; /* 0 means the end of the previous frame */
	int64_t end_ns;
	uint64_t number; /* 0 means that the surface numbers its frames itself */
	int32_t tid;
	bool is_snapshot;
};

/*
 * Finds or adds a surface. A new surface gets `name`, or a numbered name if that is NULL. Surfaces
 * beyond the limit share the last one.
 */
struct surface *surface_for(const struct lanetop_host *host, struct process *process, uint64_t key,
			    const char *name);
void surface_add_frame(struct surface *surface, struct frame frame);
/* Adds one render pass of the GPU's work on a frame. */
void surface_add_pass(struct surface *surface, uint64_t frame, const char *label, int64_t start_ns,
		      double gpu_ns);
/* Notes that frames have been missed, so that the start of the next frame is not known. */
void surfaces_interrupt(struct process *process);
