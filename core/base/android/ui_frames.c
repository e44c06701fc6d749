/* Since Android 12 the names of both markers end with the number of a vsync, which pairs them. */
#include "base/android/ui_frames.h"

#include "base/android/atrace_line.h"

enum ui_marker ui_marker_of(const char *name)
{
	if (strcmp(name, "DrawFrames") == 0 || strcmp(name, "DrawFrame") == 0)
		return UI_MARKER_DRAW;
	return strcmp(name, "Choreographer#doFrame") == 0 ? UI_MARKER_BEGIN
	       : strcmp(name, ATRACE_RESYNCED) == 0       ? UI_MARKER_RESYNC
							  : UI_MARKER_OTHER;
}

static int64_t start_of(const struct ui_frames *frames, double number, int64_t otherwise_ns)
{
	for (size_t back = 1; back <= MOST_BEGUN_FRAMES && back <= frames->begun_count; back++) {
		const struct begun_frame *begun =
			&frames->begun[(frames->begun_count - back) % MOST_BEGUN_FRAMES];
		if (isnan(number) || begun->number == number)
			return begun->start_ns;
	}
	/* The render thread can also animate without the UI thread. */
	return isnan(number) && frames->open_since_ns ? frames->open_since_ns : otherwise_ns;
}

void ui_frames_begin(struct ui_frames *frames, struct ui_thread *thread, enum ui_marker marker,
		     double number, int64_t time_ns)
{
	thread->depth++;
	if (marker == UI_MARKER_BEGIN) {
		thread->begin_depth = thread->depth;
		frames->open_since_ns = time_ns;
	}
	/* A frame that began late is given the number of a later vsync, and is drawn under that. */
	if (marker == UI_MARKER_BEGIN || (marker == UI_MARKER_RESYNC && frames->open_since_ns))
		frames->begun[frames->begun_count++ % MOST_BEGUN_FRAMES] =
			(struct begun_frame){ number, frames->open_since_ns };
	if (marker == UI_MARKER_DRAW) {
		thread->draw_depth = thread->depth;
		thread->start_ns = start_of(frames, number, time_ns);
		frames->begun_count = isnan(number) ? 0 : frames->begun_count;
	}
}

struct ui_frame ui_frames_end(struct ui_frames *frames, struct ui_thread *thread, int32_t tid,
			      int64_t time_ns)
{
	struct ui_frame finished = { 0 };
	uint32_t depth = thread->depth;
	if (!depth)
		return finished;
	thread->depth--;
	if (depth == thread->begin_depth)
		frames->open_since_ns = thread->begin_depth = 0;
	if (depth != thread->draw_depth)
		return finished;
	thread->draw_depth = 0;
	if (frames->held.start_ns != thread->start_ns)
		finished = frames->held;
	frames->held = (struct ui_frame){ thread->start_ns, time_ns, tid };
	return finished;
}

struct ui_frame ui_frames_take(struct ui_frames *frames, int64_t before_ns)
{
	struct ui_frame held = frames->held;
	if (held.end_ns >= before_ns)
		return (struct ui_frame){ 0 };
	frames->held = (struct ui_frame){ 0 };
	return held;
}
