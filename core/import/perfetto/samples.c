/* Reads the stack samples of Perfetto's data source linux.perf, which has named their frames. */
#include "base/text.h"
#include "import/perfetto/trace.h"

#define COUNTER_CPU_CLOCK 1
#define COUNTER_TASK_CLOCK 3
#define SKIPPED_ON_PURPOSE 4

static void read_timebase(struct sequence *sequence, const Pf__Defaults__Timebase *timebase)
{
	static const char *const names[] = { "",
					     "cpu-clock",
					     "page-faults",
					     "task-clock",
					     "context-switches",
					     "cpu-migrations",
					     "minor-faults",
					     "major-faults",
					     "alignment-faults",
					     "emulation-faults",
					     "cpu-cycles",
					     "instructions",
					     "cache-references",
					     "cache-misses",
					     "branch-instructions",
					     "branch-misses" };
	const char *name = timebase->tracepoint                  ? timebase->tracepoint->text
			   : timebase->counter < COUNT_OF(names) ? names[timebase->counter]
								 : NULL;
	text_copy(sequence->event, sizeof(sequence->event),
		  text_or(timebase->name, text_or(name, "events")));
	sequence->is_clock =
		timebase->counter == COUNTER_CPU_CLOCK || timebase->counter == COUNTER_TASK_CLOCK;
	sequence->period = sequence->is_clock && timebase->frequency
				   ? round((double)SECOND / (double)timebase->frequency)
				   : (double)timebase->period;
}

static void read_mapping(struct trace *trace, const Pf__Interned__Mapping *mapping)
{
	SCOPED(buffer_free) struct buffer path = { 0 };
	for (size_t i = 0; i < mapping->n_path_iids && path.size < PATH_MAX; i++)
		buffer_printf(&path, "/%.*s", PATH_MAX,
			      trace_text(trace, INTERNED_PATH_PART, mapping->path_iids[i]));
	const char *text = buffer_text(&path);
	trace_intern_text(trace, INTERNED_PATH, mapping->iid,
			  strcmp(text, "/kernel") == 0 ? "[kernel]"
			  : strstr(text, "jit-cache") || strstr(text, "jit-zygote-cache")
				  ? "[jit]"
				  : text + text_starts_with(text, "/["));
}

static void read_frame(struct trace *trace, const Pf__Interned__Frame *frame)
{
	char place[NAME_MAX + 32];
	struct frame_name name = { trace_text(trace, INTERNED_FUNCTION, frame->function_iid),
				   .module = trace_text(trace, INTERNED_PATH, frame->mapping_iid) };
	if (!*name.function && *name.module)
		name.function = text_format(place, sizeof(place), "%.255s+0x%" PRIx64,
					    text_base_name(name.module), frame->offset);
	/* When unwinding fails, Perfetto adds a frame with the name of the error at the root. */
	trace_intern_number(trace, INTERNED_FRAME, frame->iid,
			    text_starts_with(name.function, "ERROR ")
				    ? FRAME_TRUNCATED
				    : named_stacks_frame(&trace->timeline->stacks, &name));
}

static void read_stacks(struct trace *trace, const Pf__Interned *interned)
{
	for (size_t i = 0; i < interned->n_mappings; i++)
		read_mapping(trace, interned->mappings[i]);
	for (size_t i = 0; i < interned->n_frames; i++)
		read_frame(trace, interned->frames[i]);
	for (size_t i = 0; i < interned->n_stacks; i++) {
		const Pf__Interned__Stack *read = interned->stacks[i];
		uint32_t stack = 0;
		for (size_t j = 0; j < read->n_frame_iids; j++)
			stack = named_stacks_push(
				&trace->timeline->stacks, stack,
				(uint32_t)trace_number(trace, INTERNED_FRAME, read->frame_iids[j]));
		trace_intern_number(trace, INTERNED_STACK, read->iid, stack);
	}
}

static void read_sample(struct trace *trace, const Pf__PerfSample *sample)
{
	struct timeline *timeline = trace->timeline;
	const struct sequence *sequence = trace->sequence;
	if (sample->lost || (sample->skip_reason && sample->skip_reason != SKIPPED_ON_PURPOSE))
		TIMELINE_ADD(timeline, LOST_SAMPLES, trace->time_ns,
			     .more = (uint32_t)CLAMP(sample->lost, 1, UINT32_MAX));
	/* Each CPU has a running count. If the period varies, a sample weighs the rise since the
	 * last. */
	uint64_t before = trace_number(trace, INTERNED_LAST_COUNT, sample->cpu);
	if (sample->has_count)
		trace_intern_number(trace, INTERNED_LAST_COUNT, sample->cpu, sample->count);
	if (sample->lost || sample->skip_reason || sample->tid <= 0)
		return;
	known_tasks_place(&timeline->tasks, sample->tid, sample->pid, true);
	timeline_add(
		timeline,
		&(struct event){
			trace->time_ns,
			.value = sequence->period ? sequence->period
				 : before && sample->count > before
					 ? (double)(sample->count - before)
					 : 1,
			.subject = TIMELINE_LANE(
				timeline, SAMPLES, text_or(sequence->event, "events"),
				.role = LANETOP_ROLE_SAMPLE,
				.unit = sequence->is_clock ? "ns" : "events", .tid = sample->tid),
			.name = (uint32_t)trace_number(trace, INTERNED_STACK, sample->stack_iid),
			.more = 1, .cpu = usable_cpu(sample->cpu), .type = EVENT_SAMPLE });
}

void trace_read_samples(struct trace *trace)
{
	const Pf__Packet *packet = trace->packet;
	if (packet->defaults && packet->defaults->of_samples &&
	    packet->defaults->of_samples->timebase)
		read_timebase(trace->sequence, packet->defaults->of_samples->timebase);
	if (packet->interned)
		read_stacks(trace, packet->interned);
	if (packet->perf_sample)
		read_sample(trace, packet->perf_sample);
}
