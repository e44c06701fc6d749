/* Reads the slices, instants and counters of programs that use Perfetto's library, such as Chrome.
 */
#include "base/text.h"
#include "import/perfetto/trace.h"
#include "import/timeline/chrome_events.h"

#define DEEPEST_TRACK 16
#define VALUE(name) PF__TRACK_EVENT__ARGUMENT__VALUE_##name

enum {
	TYPE_BEGIN = 1,
	TYPE_END,
	TYPE_INSTANT,
	TYPE_COUNTER
};

struct described_track {
	uint64_t parent;
	int32_t pid, tid; /* if it is a process or a thread itself */
	char name[128], unit[24];
	double multiplier, total;
	uint64_t generation; /* that of the sequence, when `total` was last added to */
	bool is_incremental;
};

static int32_t describe_process(struct trace *trace, const Pf__Process *described)
{
	int32_t pid = usable_pid(described->pid);
	known_tasks_name_process(&trace->timeline->tasks, pid, described->name);
	return pid;
}

/* The program's name for a thread is not cut to the kernel's 15 characters, so it wins. */
static int32_t describe_thread(struct trace *trace, const Pf__Thread *thread)
{
	int32_t tid =
		known_tasks_claim(&trace->timeline->tasks, usable_pid(thread->pid), thread->tid);
	known_tasks_name(&trace->timeline->tasks, tid, thread->name, INT64_MAX);
	return tid;
}

static void describe_track(struct trace *trace, const Pf__Track *described)
{
	static const char *const units[] = { "", "ns", "", "bytes" };
	const Pf__Track__Counter *counter = described->counter;
	struct described_track *track =
		trace_entry(trace, &trace->tracks, described->uuid, sizeof(*track));
	if (!track)
		return;
	track->parent = described->parent;
	track->pid = described->thread    ? usable_pid(described->thread->pid)
		     : described->process ? describe_process(trace, described->process)
					  : 0;
	track->tid = described->thread ? describe_thread(trace, described->thread) : 0;
	text_copy(track->name, sizeof(track->name),
		  text_or(described->name, text_or(described->static_name,
						   text_or(described->atrace_name, track->name))));
	if (!counter)
		return;
	text_copy(track->unit, sizeof(track->unit),
		  text_or(counter->unit_name,
			  counter->unit < COUNT_OF(units) ? units[counter->unit] : ""));
	track->multiplier = (double)counter->multiplier;
	track->is_incremental = counter->is_incremental;
}

/* A track belongs to the thread or process above it, and otherwise to the process that wrote it. */
static void find_owner(struct trace *trace, const struct described_track *track,
		       struct chrome_event *event)
{
	for (int depth = 0; track && !track->pid && depth < DEEPEST_TRACK; depth++)
		track = track->parent ? map_pointer(&trace->tracks, track->parent) : NULL;
	event->tid = track ? track->tid : 0;
	event->pid = track && track->pid    ? track->pid
		     : trace->sequence->pid ? trace->sequence->pid
					    : usable_pid(trace->packet->writer_pid);
}

static uint32_t arguments_of(struct trace *trace, const Pf__TrackEvent *event)
{
	static const uint32_t types[] = { [VALUE(BOOLEAN)] = LANETOP_ARGUMENT_BOOLEAN,
					  [VALUE(NATURAL)] = LANETOP_ARGUMENT_INTEGER,
					  [VALUE(INTEGER)] = LANETOP_ARGUMENT_INTEGER,
					  [VALUE(REAL)] = LANETOP_ARGUMENT_REAL,
					  [VALUE(TEXT)] = LANETOP_ARGUMENT_STRING,
					  [VALUE(ADDRESS)] = LANETOP_ARGUMENT_ADDRESS,
					  [VALUE(TEXT_IID)] = LANETOP_ARGUMENT_STRING };
	uint32_t list = 0;
	for (size_t i = 0; i < event->n_arguments; i++) {
		const Pf__TrackEvent__Argument *read = event->arguments[i];
		struct lanetop_argument argument = {
			.type = types[read->value_case],
			.key = text_or(read->name,
				       trace_text(trace, INTERNED_ARGUMENT_NAME, read->name_iid)),
			.value.integer =
				read->value_case == VALUE(BOOLEAN) ? read->boolean : read->integer
		};
		if (argument.type == LANETOP_ARGUMENT_STRING)
			argument.value.string =
				read->value_case == VALUE(TEXT)
					? read->text
					: trace_text(trace, INTERNED_ARGUMENT_TEXT, read->text_iid);
		if (argument.type && *argument.key)
			trace_lanes_add_argument(&trace->timeline->lanes, &list, argument);
	}
	return list;
}

static void add_counter(struct trace *trace, struct described_track *track,
			const struct chrome_event *owner)
{
	const Pf__TrackEvent *event = trace->packet->track_event;
	double value = (event->has_real_count ? event->real_count : (double)event->count) *
		       (track->multiplier ? track->multiplier : 1);
	track->total =
		value + (track->is_incremental && track->generation == trace->sequence->generation
				 ? track->total
				 : 0);
	track->generation = trace->sequence->generation;
	TIMELINE_ADD(trace->timeline, COUNTER, owner->time_ns, .value = track->total,
		     .subject = TIMELINE_LANE(
			     trace->timeline, LEVEL, text_or(track->name, "counter"),
			     .role = LANETOP_ROLE_MARKER, .unit = track->unit, .pid = owner->pid,
			     .tid = owner->tid, .group = "Own counters"));
}

/* Tracks with one name share a lane, since a program may make a new track for each slice. */
static void add_to_track(struct trace *trace, const struct described_track *track, uint64_t uuid,
			 const struct chrome_event *event)
{
	struct timeline *timeline = trace->timeline;
	bool is_instant = event->phase == 'i';
	struct lane_name lane = { is_instant ? LANETOP_TRACK_INSTANTS : LANETOP_TRACK_SLICES,
				  text_or(track ? track->name : NULL,
					  is_instant ? "Instants" : "Async"),
				  LANETOP_ROLE_MARKER,
				  .pid = event->pid,
				  .tid = event->tid,
				  .group = track && *track->name ? "Own tracks" : NULL };
	timeline_add(
		timeline,
		&(struct event){
			event->time_ns, .key = (uint32_t)hash_bytes(0, &uuid, sizeof(uuid)),
			.subject = trace_lanes_find(&timeline->lanes, &lane),
			.name = event->phase == 'E' ? 0 : timeline_label(timeline, event->name),
			.more = event->arguments,
			.type = is_instant            ? EVENT_INSTANT
				: event->phase == 'B' ? EVENT_BEGIN
						      : EVENT_END });
}

static int64_t time_of(struct trace *trace, const Pf__TrackEvent *event)
{
	if (event->has_delta_us)
		return trace_time_of_monotonic(trace, trace->sequence->reference_us +=
						      (uint64_t)event->delta_us);
	return event->has_time_us ? trace_time_of_monotonic(trace, (uint64_t)event->time_us)
				  : trace->time_ns;
}

static void apply_legacy(struct trace *trace, const Pf__TrackEvent__Legacy *legacy,
			 struct chrome_event *event)
{
	event->phase = event->phase ? event->phase : (char)legacy->phase;
	event->name =
		text_or(event->name, trace_text(trace, INTERNED_EVENT_NAME, legacy->name_iid));
	event->length_ns = (int64_t)((uint64_t)legacy->length_us * US);
	event->id = legacy->id ^ legacy->local_id ^ legacy->global_id;
	event->pid = legacy->has_pid ? usable_pid(legacy->pid) : event->pid;
	if (legacy->has_pid || legacy->has_tid || !event->tid)
		event->tid = known_tasks_claim(&trace->timeline->tasks, event->pid,
					       legacy->tid > 0 ? legacy->tid : event->pid);
}

static void read_event(struct trace *trace, const Pf__TrackEvent *read)
{
	const struct sequence *sequence = trace->sequence;
	uint64_t uuid = read->has_track ? read->track : sequence->default_track;
	struct described_track *track = map_pointer(&trace->tracks, MIN(uuid, MAP_NO_KEY - 1));
	struct chrome_event event = {
		read->type <= TYPE_INSTANT ? "\0BEi"[read->type] : '\0', time_of(trace, read),
		.name = text_or(read->name, trace_text(trace, INTERNED_EVENT_NAME, read->name_iid))
	};
	find_owner(trace, track, &event);
	bool is_own_thread = !read->has_track && !uuid && sequence->tid;
	event.tid = is_own_thread ? sequence->tid : event.tid;
	if (read->legacy)
		apply_legacy(trace, read->legacy, &event);
	if (read->type == TYPE_COUNTER && track)
		add_counter(trace, track, &event);
	if (!chrome_phase_is_read(event.phase))
		return;
	event.arguments = arguments_of(trace, read);
	if (is_own_thread || (track && track->tid) || !read->type || read->type > TYPE_INSTANT)
		chrome_event_add(trace->timeline, &event);
	else
		add_to_track(trace, track, uuid, &event);
}

void trace_read_track_events(struct trace *trace)
{
	const Pf__Packet *packet = trace->packet;
	if (packet->track)
		describe_track(trace, packet->track);
	if (packet->process)
		describe_process(trace, packet->process);
	if (packet->thread) {
		trace->sequence->pid = usable_pid(packet->thread->pid);
		trace->sequence->tid = describe_thread(trace, packet->thread);
		trace->sequence->reference_us = (uint64_t)packet->thread->reference_us;
	}
	if (packet->track_event)
		read_event(trace, packet->track_event);
}
