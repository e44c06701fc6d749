/* Emits a surface's frames, judges each against those before it, and counts them as fps. */
#include <stdio.h>

#include "frames.h"

#define FPS_PERIOD_NS (250 * MS)
#define FEWEST_RECENT 5
/* A frame is janky if it takes twice the usual time, and enough longer to be seen. */
#define LEAST_JANK_NS (8 * MS)

static uint32_t declare(const struct frames *frames, const struct process *process,
			struct lanetop_track track)
{
	track.size = sizeof(track);
	track.task = process->member.task;
	return frames->host->track(frames->host, &track);
}

struct surface *surface_for(const struct frames *frames, struct process *process, uint64_t key,
			    const char *name)
{
	char numbered[32];
	for (size_t i = 0; i < process->surface_count; i++)
		if (process->surfaces[i].key == key || i + 1 == MOST_SURFACES)
			return &process->surfaces[i];
	struct surface *surface = &process->surfaces[process->surface_count++];
	snprintf(numbered, sizeof(numbered),
		 process->surface_count == 1              ? "Frames"
		 : process->surface_count < MOST_SURFACES ? "Frames %zu"
							  : "Other frames",
		 process->surface_count);
	surface->key = key;
	surface->track = declare(frames, process,
				 (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
							 .name = name ? name : numbered,
							 .role = LANETOP_ROLE_FRAME });
	surface->fps_track = declare(frames, process,
				     (struct lanetop_track){ .kind = LANETOP_TRACK_LEVEL,
							     .name = "fps",
							     .role = "frame.rate",
							     .parent = surface->track });
	return surface;
}

static int by_size(const void *left, const void *right)
{
	return (*(const int64_t *)left > *(const int64_t *)right) -
	       (*(const int64_t *)left < *(const int64_t *)right);
}

static bool is_janky(struct surface *surface, int64_t ns)
{
	int64_t sorted[RECENT_FRAMES];
	size_t count =
		surface->recent_count < RECENT_FRAMES ? surface->recent_count : RECENT_FRAMES;
	memcpy(sorted, surface->recent_ns, sizeof(sorted));
	surface->recent_ns[surface->recent_count++ % RECENT_FRAMES] = ns;
	if (ns < LEAST_JANK_NS || count < FEWEST_RECENT)
		return false;
	qsort(sorted, count, sizeof(*sorted), by_size);
	return ns >= 2 * sorted[count / 2] && ns >= sorted[count / 2] + LEAST_JANK_NS;
}

static void emit_slice(const struct frames *frames, struct lanetop_record slice, int64_t end_ns)
{
	slice.size = sizeof(slice);
	slice.type = LANETOP_RECORD_SWITCH;
	const struct lanetop_record both[] = {
		slice, { sizeof(slice), LANETOP_RECORD_END, end_ns, .track = slice.track }
	};
	frames->host->emit(frames->host, both, 2);
}

static void count_fps(const struct frames *frames, struct surface *surface, int64_t end_ns)
{
	int64_t ns = end_ns - surface->counted_from_ns;
	surface->counted++;
	if (surface->end_ns && ns < FPS_PERIOD_NS)
		return;
	const struct lanetop_record points[] = {
		{ sizeof(points[0]), LANETOP_RECORD_COUNTER, surface->counted_from_ns,
		  (double)surface->counted * (double)SECOND / (double)ns,
		  .track = surface->fps_track },
		{ sizeof(points[0]), LANETOP_RECORD_COUNTER, end_ns, __builtin_nan(""),
		  .track = surface->fps_track }
	};
	if (surface->end_ns)
		frames->host->emit(frames->host, points, 2);
	surface->counted_from_ns = end_ns;
	surface->counted = 0;
}

void surface_add_frame(const struct frames *frames, struct surface *surface, struct frame frame)
{
	const struct lanetop_host *host = frames->host;
	int64_t start_ns = frame.start_ns ? frame.start_ns : surface->end_ns;
	int64_t ns = frame.end_ns - start_ns;
	bool is_timed = start_ns && !frame.is_snapshot;
	const char *label = frame.is_snapshot       ? LANETOP_FRAME_SNAPSHOT
			    : !start_ns             ? LANETOP_FRAME_FIRST
			    : is_janky(surface, ns) ? LANETOP_FRAME_JANKY
						    : NULL;
	surface->count++;
	emit_slice(
		frames,
		(struct lanetop_record){ .time_ns = start_ns ? start_ns : frame.end_ns - 1,
					 .value = (double)ns,
					 .track = surface->track,
					 .flags = is_timed ? LANETOP_HAS_VALUE : 0,
					 .label = label ? host->intern(host, label) : 0,
					 .tid = frame.tid,
					 .address = frame.number ? frame.number : surface->count },
		frame.end_ns);
	count_fps(frames, surface, frame.end_ns);
	surface->end_ns = frame.end_ns;
}

void surface_add_pass(const struct frames *frames, const struct process *process,
		      struct surface *surface, const struct lanetop_slot *message, uint64_t number,
		      const char *label)
{
	if (!(message->value >= 0 && message->value < 60.0 * (double)SECOND))
		return;
	if (!surface->pass_track)
		surface->pass_track = declare(frames, process,
					      (struct lanetop_track){ .kind = LANETOP_TRACK_SLICES,
								      .name = "GPU passes",
								      .role = LANETOP_ROLE_PASS,
								      .parent = surface->track });
	emit_slice(frames,
		   (struct lanetop_record){ .time_ns = message->time_ns,
					    .value = message->value,
					    .track = surface->pass_track,
					    .flags = LANETOP_HAS_VALUE,
					    .label = frames->host->intern(frames->host, label),
					    .address = number },
		   message->time_ns + (int64_t)message->value + (message->value < 1));
}

void surfaces_interrupt(struct process *process)
{
	for (size_t i = 0; i < process->surface_count; i++)
		process->surfaces[i].end_ns = 0;
	process->begun_count = 0;
}
