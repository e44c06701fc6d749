/* Reads the GPU's counters and render stages, and Android's frame timeline. */
#include "base/text.h"
#include "import/perfetto/trace.h"

#define LOOKS_FORWARD 2
/*
 * The kinds of jank in which a frame missed its time, as Perfetto's own queries count them: the
 * app's, SurfaceFlinger's and the display's, and a dropped frame. Frames that only queue up are not
 * among them.
 */
#define MISSED_FRAME (2 | 4 | 8 | 16 | 32 | 64 | 1024 | 4096)

struct gpu_counter {
	char name[128], unit[48];
	double scale;
	bool looks_forward, has_value;
	int64_t last_ns;
};

struct open_frame {
	int64_t start_ns;
	uint32_t lane, label, vsync;
};

struct unit {
	const char *name;
	double scale;
};

static struct unit unit_of(uint32_t number)
{
	static const struct unit units[] = {
		{ "", 1 },          { "bits", 1 },        { "bits", 1e3 },
		{ "bits", 1e6 },    { "bits", 1e9 },      { "bits", 1e12 },
		{ "bits", 1e15 },   { "bytes", 1 },       { "bytes", 1e3 },
		{ "bytes", 1e6 },   { "bytes", 1e9 },     { "bytes", 1e12 },
		{ "bytes", 1e15 },  { "Hz", 1 },          { "Hz", 1e3 },
		{ "Hz", 1e6 },      { "Hz", 1e9 },        { "Hz", 1e12 },
		{ "Hz", 1e15 },     { "ns", 1 },          { "ns", 1e3 },
		{ "ns", 1e6 },      { "ns", 1e9 },        { "ns", 60e9 },
		{ "ns", 3600e9 },   { "vertices", 1 },    { "pixels", 1 },
		{ "triangles", 1 }, { "W", 1e-3 },        { "W", 1 },
		{ "W", 1e3 },       { "J", 1 },           { "V", 1 },
		{ "A", 1 },         { "C", 1 },           { "F", 1 },
		{ "K", 1 },         { "%", 1 },           { "primitives", 1 },
		{ "fragments", 1 }, { "instructions", 1 }
	};
	return units[number < COUNT_OF(units) ? number : 0];
}

static struct gpu_counter *counter_for(struct trace *trace, int32_t gpu, uint32_t id)
{
	return trace_entry(trace, &trace->gpu_counters, pair_key((uint32_t)gpu, id),
			   sizeof(struct gpu_counter));
}

static void describe_counters(struct trace *trace, int32_t gpu, const Pf__GpuCounters__List *list)
{
	for (size_t i = 0; list && i < list->n_counters; i++) {
		const Pf__GpuCounters__Counter *read = list->counters[i];
		struct gpu_counter *counter = counter_for(trace, gpu, read->id);
		if (!counter)
			return;
		struct unit unit = unit_of(read->n_units ? read->units[0] : 0);
		struct unit per = unit_of(read->n_per_units ? read->per_units[0] : 0);
		if (strcmp(per.name, "ns") == 0)
			per = (struct unit){ "s", per.scale / (double)SECOND };
		text_copy(counter->name, sizeof(counter->name), text_or(read->name, ""));
		snprintf(counter->unit, sizeof(counter->unit), "%s%s%s", unit.name,
			 *per.name ? "/" : "", per.name);
		counter->scale = unit.scale / per.scale;
		counter->looks_forward = read->direction == LOOKS_FORWARD;
	}
}

/* A value describes the time since the one before, unless its counter says otherwise. */
static void read_counter(struct trace *trace, int32_t gpu, const Pf__GpuCounters__Value *read)
{
	struct timeline *timeline = trace->timeline;
	struct gpu_counter *counter = counter_for(trace, gpu, read->id);
	if (!counter)
		return;
	char group[32];
	if (!*counter->name)
		snprintf(counter->name, sizeof(counter->name), "counter %u", read->id);
	/* These are the names that Adreno's and Mali's drivers give it. */
	bool is_busy = strcasecmp(counter->name, "GPU % Utilization") == 0 ||
		       strcasecmp(counter->name, "GPU utilization") == 0;
	uint32_t lane = TIMELINE_LANE(
		timeline, LEVEL, counter->name, .role = is_busy ? LANETOP_ROLE_GPU_BUSY : NULL,
		.unit = is_busy ? "%" : counter->unit,
		.group = is_busy ? NULL : text_format(group, sizeof(group), "gpu%d counters", gpu));
	double value = (read->has_real ? read->real : (double)read->integer) *
		       (counter->scale ? counter->scale : 1);
	if (counter->looks_forward || counter->has_value)
		TIMELINE_ADD(timeline, COUNTER,
			     counter->looks_forward ? trace->time_ns : counter->last_ns,
			     .value = value, .subject = lane);
	if (!counter->looks_forward && counter->has_value)
		TIMELINE_ADD(timeline, COUNTER, trace->time_ns, .value = NAN, .subject = lane);
	counter->has_value = true;
	counter->last_ns = trace->time_ns;
}

static void read_stage(struct trace *trace, const Pf__RenderStage *stage)
{
	struct timeline *timeline = trace->timeline;
	for (size_t i = 0; stage->names && i < stage->names->n_queues; i++)
		trace_intern_text(trace, INTERNED_GPU_QUEUE, i, stage->names->queues[i]->text);
	for (size_t i = 0; stage->names && i < stage->names->n_stages; i++)
		trace_intern_text(trace, INTERNED_GPU_STAGE, i, stage->names->stages[i]->text);
	if (!stage->has_length_ns)
		return;
	const char *queue =
		stage->has_queue_iid
			? trace_text(trace, INTERNED_GPU_NAME, stage->queue_iid)
			: trace_text(trace, INTERNED_GPU_QUEUE, (uint64_t)stage->queue_index);
	const char *name =
		stage->has_stage_iid
			? trace_text(trace, INTERNED_GPU_NAME, stage->stage_iid)
			: trace_text(trace, INTERNED_GPU_STAGE, (uint64_t)stage->stage_index);
	TIMELINE_ADD(timeline, SPAN, trace->time_ns, .length_ns = (int64_t)stage->length_ns,
		     .name = timeline_label(timeline, text_or(stage->name, name)),
		     .subject = TIMELINE_LANE(timeline, SLICES, text_or(queue, "GPU queue"),
					      .role = LANETOP_ROLE_GPU_WORK));
}

static void begin_frame(struct trace *trace, int64_t cookie, int64_t vsync, int32_t pid,
			const char *layer, int32_t jank)
{
	struct timeline *timeline = trace->timeline;
	struct open_frame *frame =
		trace_entry(trace, &trace->open_frames, (uint64_t)cookie, sizeof(*frame));
	timeline_announce(timeline, LANETOP_TRACK_SLICES, "frames", LANETOP_ROLE_FRAME, NULL);
	if (frame)
		*frame = (struct open_frame){
			trace->time_ns,
			TIMELINE_LANE(timeline, SLICES, layer, .role = LANETOP_ROLE_FRAME,
				      .pid = usable_pid(pid)),
			jank & MISSED_FRAME ? timeline_label(timeline, LANETOP_FRAME_JANKY) : 0,
			(uint32_t)vsync
		};
}

/* The timeline also has the frames as they were expected. Only the actual ones are read. */
static void read_frame_event(struct trace *trace, const Pf__FrameEvent *event)
{
	const Pf__FrameEvent__SurfaceFrame *surface = event->surface_frame;
	const Pf__FrameEvent__DisplayFrame *display = event->display_frame;
	if (surface) {
		const char *layer = text_or(surface->layer, "Frames");
		begin_frame(trace, surface->cookie, surface->vsync, surface->pid,
			    layer + (text_starts_with(layer, "TX - ") ? strlen("TX - ") : 0),
			    surface->jank);
	}
	if (display)
		begin_frame(trace, display->cookie, display->vsync, display->pid, "Display frames",
			    display->jank);
	SCOPED_FREE struct open_frame *frame =
		event->end ? map_pointer(&trace->open_frames, (uint64_t)event->end->cookie) : NULL;
	if (!frame)
		return;
	map_remove(&trace->open_frames, (uint64_t)event->end->cookie);
	TIMELINE_ADD(trace->timeline, FRAME, trace->time_ns,
		     .length_ns = (int64_t)((uint64_t)trace->time_ns - (uint64_t)frame->start_ns),
		     .subject = frame->lane, .name = frame->label, .more = frame->vsync);
}

void trace_read_graphics(struct trace *trace)
{
	const Pf__Packet *packet = trace->packet;
	const Pf__GpuCounters *counters = packet->gpu_counters;
	for (size_t i = 0; packet->interned && i < packet->interned->n_gpu_counter_lists; i++) {
		const Pf__GpuCounters__InternedList *list = packet->interned->gpu_counter_lists[i];
		trace_intern_number(trace, INTERNED_GPU_OF_LIST, list->iid, (uint32_t)list->gpu);
		describe_counters(trace, list->gpu, list->list);
	}
	if (counters) {
		int32_t gpu = counters->has_list_iid
				      ? (int32_t)trace_number(trace, INTERNED_GPU_OF_LIST,
							      counters->list_iid)
				      : counters->gpu;
		describe_counters(trace, gpu, counters->list);
		for (size_t i = 0; i < counters->n_values; i++)
			read_counter(trace, gpu, counters->values[i]);
	}
	if (packet->render_stage)
		read_stage(trace, packet->render_stage);
	if (packet->frame_event)
		read_frame_event(trace, packet->frame_event);
}
