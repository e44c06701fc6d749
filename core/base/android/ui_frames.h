/*
 * Finds the frames of Android's UI framework in one process's atrace slices. A frame lasts from the
 * start of "Choreographer#doFrame" on the UI thread to the end of the last "DrawFrames" for it on
 * the render thread. An app with several windows has one "DrawFrames" for each. Zero these structs
 * first.
 */
#pragma once

#include "base/util.h"

#define MOST_BEGUN_FRAMES 8

enum ui_marker {
	UI_MARKER_OTHER,
	UI_MARKER_BEGIN,
	UI_MARKER_RESYNC,
	UI_MARKER_DRAW
};

struct ui_frame {
	int64_t start_ns, end_ns; /* end_ns is 0 if this is no frame */
	int32_t tid;
};

struct ui_frames {
	struct begun_frame {
		double number;
		int64_t start_ns;
	} begun[MOST_BEGUN_FRAMES];
	size_t begun_count;
	int64_t open_since_ns; /* the start of the doFrame that has not ended yet, or 0 */
	struct ui_frame held;  /* it has been drawn, but another window may still follow */
};

struct ui_thread {
	uint32_t depth;                   /* how many slices are open */
	uint32_t begin_depth, draw_depth; /* those of the open doFrame and DrawFrames, or 0 */
	int64_t start_ns;                 /* that of the frame that is being drawn */
};

enum ui_marker ui_marker_of(const char *name);
/* Call these two for every slice. `number` is the serial number from its name, or NaN. */
void ui_frames_begin(struct ui_frames *frames, struct ui_thread *thread, enum ui_marker marker,
		     double number, int64_t time_ns);
/* Gives an earlier frame, if this slice shows that the earlier one is finished. */
struct ui_frame ui_frames_end(struct ui_frames *frames, struct ui_thread *thread, int32_t tid,
			      int64_t time_ns);
/* Gives the frame that is held back, if it ended before this time. */
struct ui_frame ui_frames_take(struct ui_frames *frames, int64_t before_ns);
