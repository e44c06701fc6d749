/* Emits a surface's frames and its frame rate, and marks the frames that took unusually long. */
#include "surfaces.h"

#define FPS_PERIOD_NS (250 * MS)

struct surface *surface_for(const struct lanetop_host *host, struct process *process, uint64_t key,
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
	*surface = (struct surface){ host, process->task.id, .key = key };
	surface->track = DECLARE_TRACK(host, LANETOP_TRACK_SLICES, name ? name : numbered,
				       .role = LANETOP_ROLE_FRAME, .task = surface->process);
	surface->fps_track = DECLARE_TRACK(host, LANETOP_TRACK_LEVEL, "fps", .role = "frame.rate",
					   .parent = surface->track, .task = surface->process);
	return surface;
}

static struct lanetop_argument frame_argument(uint64_t number)
{
	return (struct lanetop_argument){ sizeof(struct lanetop_argument), LANETOP_ARGUMENT_INTEGER,
					  LANETOP_KEY_FRAME, .value.integer = (int64_t)number };
}

static void count_fps(struct surface *surface, int64_t end_ns)
{
	int64_t ns = end_ns - surface->counted_from_ns;
	surface->counted++;
	if (surface->end_ns && ns < FPS_PERIOD_NS)
		return;
	if (surface->end_ns) {
		emit_counter(surface->host, surface->fps_track, surface->counted_from_ns,
			     (double)surface->counted * (double)SECOND / (double)ns);
		emit_counter(surface->host, surface->fps_track, end_ns, NAN);
	}
	surface->counted_from_ns = end_ns;
	surface->counted = 0;
}

void surface_add_frame(struct surface *surface, struct frame frame)
{
	const struct lanetop_host *host = surface->host;
	int64_t start_ns = frame.start_ns ? frame.start_ns : surface->end_ns;
	int64_t ns = frame.end_ns - start_ns;
	bool is_timed = start_ns && !frame.is_snapshot;
	const char *label = frame.is_snapshot                  ? LANETOP_FRAME_SNAPSHOT
			    : !start_ns                        ? LANETOP_FRAME_FIRST
			    : jank_judge(&surface->recent, ns) ? LANETOP_FRAME_JANKY
							       : NULL;
	surface->count++;
	struct lanetop_argument number =
		frame_argument(frame.number ? frame.number : surface->count);
	EMIT_RECORD(host, LANETOP_RECORD_SWITCH, surface->track,
		    start_ns ? start_ns : frame.end_ns - 1, .value = (double)ns,
		    .flags = is_timed ? LANETOP_HAS_VALUE : 0,
		    .label = label ? host->intern(host, label) : 0, .tid = frame.tid,
		    .arguments = &number, .argument_count = 1);
	EMIT_RECORD(host, LANETOP_RECORD_END, surface->track, frame.end_ns);
	count_fps(surface, frame.end_ns);
	surface->end_ns = frame.end_ns;
}

void surface_add_pass(struct surface *surface, uint64_t frame, const char *label, int64_t start_ns,
		      double gpu_ns)
{
	const struct lanetop_host *host = surface->host;
	if (!(gpu_ns >= 0 && gpu_ns < 60.0 * (double)SECOND))
		return;
	if (!surface->pass_track)
		surface->pass_track = DECLARE_TRACK(
			host, LANETOP_TRACK_SLICES, "GPU passes", .role = LANETOP_ROLE_PASS,
			.parent = surface->track, .task = surface->process);
	struct lanetop_argument number = frame_argument(frame);
	EMIT_RECORD(host, LANETOP_RECORD_SWITCH, surface->pass_track, start_ns, .value = gpu_ns,
		    .flags = LANETOP_HAS_VALUE, .label = host->intern(host, label),
		    .arguments = &number, .argument_count = 1);
	EMIT_RECORD(host, LANETOP_RECORD_END, surface->pass_track,
		    start_ns + MAX((int64_t)gpu_ns, 1));
}

void surfaces_interrupt(struct process *process)
{
	for (size_t i = 0; i < process->surface_count; i++)
		process->surfaces[i].end_ns = 0;
	process->ui.begun_count = 0;
}
