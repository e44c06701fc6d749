/* What the files of the frames plugin share. */
#ifndef FRAMES_FRAMES_H
#define FRAMES_FRAMES_H

#include <lanetop/android.h>

#include "common/atrace.h"
#include "common/channel.h"
#include "common/clocks.h"
#include "common/task_table.h"

#define MOST_SURFACES 8
#define RECENT_FRAMES 31
#define MOST_BEGUN 8

struct surface {
	uint64_t key;
	uint32_t track, pass_track, fps_track;
	uint64_t count;
	int64_t end_ns; /* of its last frame; 0 if that is not known */
	int64_t recent_ns[RECENT_FRAMES];
	size_t recent_count;
	int64_t counted_from_ns, counted; /* for the next point of its fps */
};

/* A frame that the UI thread has begun, by its number. */
struct begun_frame {
	double number;
	int64_t start_ns;
};

struct process {
	struct member member;
	struct surface surfaces[MOST_SURFACES];
	size_t surface_count;
	struct begun_frame begun[MOST_BEGUN];
	size_t begun_count;
};

struct thread {
	struct member member;
	uint32_t depth, frame_depth; /* of its atrace slices; of the one that draws a frame, or 0 */
	int64_t frame_start_ns;
};

/* The layer whose times SurfaceFlinger is asked for. */
struct compositor {
	char layer[400]; /* empty while one is looked for */
	int32_t pid;
	unsigned tries;
	int64_t due_ns, since_ns, heard_ns;
};

struct frames {
	const struct lanetop_host *host;
	const struct lanetop_android *android;
	struct task_table tasks;
	struct channel *channel;
	struct lanetop_perf_field text;
	struct compositor compositor;
	size_t snapshot_bytes;
};

struct frame {
	int64_t start_ns; /* 0 for the end of the one before */
	int64_t end_ns;
	uint64_t number; /* 0 to count them here */
	int32_t tid;
	bool is_snapshot;
};

/* surfaces.c */
/* `name` is for a new one; NULL numbers it. Past the limit, surfaces share the last. */
struct surface *surface_for(const struct frames *frames, struct process *process, uint64_t key,
			    const char *name);
void surface_add_frame(const struct frames *frames, struct surface *surface, struct frame frame);
void surface_add_pass(const struct frames *frames, const struct process *process,
		      struct surface *surface, const struct lanetop_slot *message, uint64_t number,
		      const char *label);
/* Frames have been missed, so the next one's start is not known. */
void surfaces_interrupt(struct process *process);

/* preload.c: has a launched command load our library, or says why it will not. */
void preload_offer(const struct frames *frames);

/* snapshots.c */
void snapshot_take(struct frames *frames, const struct process *process, int fd, int64_t time_ns);

/* framework.c */
void ui_frames_on_atrace(void *user, const struct lanetop_perf_record *record);

/* compositor.c */
void compositor_poll(struct frames *frames, int64_t now_ns);
/* Waits a moment for the frames since the last poll. */
void compositor_finish(struct frames *frames);

#endif
