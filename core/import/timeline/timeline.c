#include "import/timeline/timeline.h"

#include "base/text.h"

/* Times and lengths below this can be added up safely. It is about 70 years. */
#define LARGEST_NS (INT64_C(1) << 61)
/* The importer takes time 0 for "now", so a trace that starts earlier is moved to here. */
#define EARLIEST_NS 1

void timeline_add(struct timeline *timeline, const struct event *event)
{
	bool lasts = event->type == EVENT_SPAN || event->type == EVENT_FRAME ||
		     event->type == EVENT_LOST_EVENTS || event->type == EVENT_LOST_SAMPLES;
	int64_t length_ns = lasts ? event->length_ns : 0;
	if (event->time_ns <= -LARGEST_NS || event->time_ns >= LARGEST_NS || length_ns < 0 ||
	    length_ns >= LATEST_NS) {
		timeline->bad_times++;
		return;
	}
	int64_t from_ns = event->time_ns - (event->type == EVENT_FRAME ? length_ns : 0);
	timeline->first_ns = MIN(timeline->first_ns, from_ns);
	timeline->last_ns = MAX(timeline->last_ns, from_ns + length_ns);
	timeline->scheduling.types |= 1U << event->type;
	timeline->scheduling.knows_births |=
		event->type == EVENT_BIRTH && event->state != BIRTH_UNKNOWN;
	if (event->type <= EVENT_FIRST_WAKE_UP)
		timeline->scheduling.last_ns = MAX(timeline->scheduling.last_ns, event->time_ns);
	if (event->type == EVENT_SWITCH || event->type == EVENT_STATE)
		timeline->scheduling.cpus = MAX(timeline->scheduling.cpus, event->cpu + 1);
	if (timeline->queue.count == MOST_EVENTS)
		timeline->importer->exceeded = TOO_MANY_EVENTS;
	else
		timeline->importer->failed |= !event_queue_add(&timeline->queue, event);
}

uint32_t timeline_label(struct timeline *timeline, const char *name)
{
	return journal_string(timeline->importer->journal, name && *name ? name : "[no name]");
}

void timeline_announce(struct timeline *timeline, uint32_t kind, const char *name, const char *role,
		       const char *unit)
{
	struct importer *importer = timeline->importer;
	tracks_declare(
		importer->tracks, importer->source,
		&(struct lanetop_track){ .kind = kind, .name = name, .role = role, .unit = unit });
}

static void add_ui_frame(struct timeline *timeline, int32_t pid, struct ui_frame frame)
{
	if (!frame.end_ns)
		return;
	timeline_announce(timeline, LANETOP_TRACK_SLICES, "frames", LANETOP_ROLE_FRAME, NULL);
	struct event event = { frame.end_ns,
			       .length_ns = frame.end_ns - frame.start_ns,
			       .subject = TIMELINE_LANE(timeline, SLICES, "UI frames",
							.role = LANETOP_ROLE_FRAME, .pid = pid),
			       .more = ++known_process(&timeline->tasks, pid)->frames,
			       .type = EVENT_FRAME,
			       .state = FRAME_NEEDS_JUDGING };
	trace_lanes_play(&timeline->lanes, &event);
}

/* In a trace that has no frames of its own, they are found in atrace's markers as in a live run. */
static void find_ui_frames(struct timeline *timeline, const struct event *event)
{
	int32_t tid = trace_lanes_tid(&timeline->lanes, event->subject);
	struct known_thread *thread = known_thread(&timeline->tasks, tid);
	if (thread->atrace_lane != event->subject || !thread->pid)
		return;
	struct ui_frames *frames = &known_process(&timeline->tasks, thread->pid)->ui;
	if (event->type == EVENT_BEGIN)
		ui_frames_begin(frames, &thread->ui, event->state,
				event->serial ? event->serial - 1.0 : NAN, event->time_ns);
	else
		add_ui_frame(timeline, thread->pid,
			     ui_frames_end(frames, &thread->ui, tid, event->time_ns));
}

static void play_event(struct timeline *timeline, struct event *event)
{
	importer_advance(timeline->importer, event->time_ns, true);
	if (event->type == EVENT_SAMPLE)
		event->name = named_stacks_id(&timeline->stacks, event->name);
	if (event->type < EVENT_BEGIN)
		trace_scheduling_play(&timeline->scheduling, event);
	else
		trace_lanes_play(&timeline->lanes, event);
	if ((event->type == EVENT_BEGIN || event->type == EVENT_END) &&
	    !(timeline->scheduling.types >> EVENT_FRAME & 1))
		find_ui_frames(timeline, event);
}

void timeline_begin(struct timeline *timeline, int64_t shift_ns, int64_t latest_start_ns)
{
	struct importer *importer = timeline->importer;
	timeline->shift_ns = MAX(EARLIEST_NS - timeline->first_ns, shift_ns);
	timeline->end_ns = MIN(timeline->last_ns, timeline->first_ns + LATEST_NS / 2);
	journal_fact(importer->journal, FACT_START, "%" PRId64, timeline->first_ns);
	importer_advance(importer, MIN(timeline->first_ns + timeline->shift_ns, latest_start_ns),
			 true);
	trace_scheduling_begin(&timeline->scheduling);
	timeline->has_states = timeline->scheduling.types >> EVENT_SWITCH & 1;
	timeline->has_next = event_queue_take(&timeline->queue, &timeline->next);
}

static void end_states(struct timeline *timeline)
{
	if (timeline->has_states)
		trace_scheduling_end(&timeline->scheduling,
				     MIN(timeline->scheduling.last_ns, timeline->end_ns) +
					     timeline->shift_ns);
	timeline->has_states = false;
}

void timeline_play_until(struct timeline *timeline, int64_t until_ns)
{
	struct event *event = &timeline->next;
	for (; timeline->has_next && !timeline->importer->failed;
	     timeline->has_next = event_queue_take(&timeline->queue, event)) {
		bool is_late = event->time_ns > timeline->end_ns;
		timeline->bad_times += is_late;
		if (is_late)
			continue;
		if (event->time_ns + timeline->shift_ns > until_ns)
			break;
		if (event->time_ns > timeline->scheduling.last_ns)
			end_states(timeline);
		event->time_ns += timeline->shift_ns;
		play_event(timeline, event);
	}
	if (until_ns > MIN(timeline->scheduling.last_ns, timeline->end_ns) + timeline->shift_ns)
		end_states(timeline);
}

void timeline_end(struct timeline *timeline)
{
	struct importer *importer = timeline->importer;
	timeline_play_until(timeline, FOREVER);
	MAP_EACH(slot, &importer->target->processes) {
		struct known_process *process = map_pointer(&timeline->tasks.processes, slot->key);
		if (process)
			add_ui_frame(timeline, (int32_t)slot->key,
				     ui_frames_take(&process->ui, FOREVER));
	}
	if (timeline->end_ns == timeline->last_ns)
		importer_advance(importer, timeline->end_ns + timeline->shift_ns, true);
}

static void play(void *user)
{
	timeline_begin(user, 0, FOREVER);
	timeline_end(user);
}

void timeline_open(struct timeline *timeline, struct importer *importer)
{
	*timeline = (struct timeline){ importer,
				       .tasks.importer = importer,
				       .lanes.tasks = &timeline->tasks,
				       .stacks.importer = importer,
				       .scheduling.tasks = &timeline->tasks,
				       .first_ns = INT64_MAX,
				       .last_ns = INT64_MIN };
}

void timeline_close(struct timeline *timeline)
{
	struct importer *importer = timeline->importer;
	if (timeline->scheduling.types >> EVENT_SWITCH & 1)
		journal_fact(importer->journal, FACT_CPUS, "%d", timeline->scheduling.cpus);
	trace_lanes_add_notes(&timeline->lanes);
	if (timeline->bad_times)
		importer_note(importer, NULL,
			      "Events whose time or length is impossible, or half a year after the "
			      "start, are left out: %" PRIu64 ".",
			      timeline->bad_times);
	event_queue_free(&timeline->queue);
	trace_lanes_free(&timeline->lanes);
	named_stacks_free(&timeline->stacks);
	known_tasks_free(&timeline->tasks);
	VEC_FREE(&timeline->scheduling.running);
}

int timeline_read(struct importer *importer, const char *recorder,
		  void (*read)(struct timeline *timeline), const char *when_empty,
		  struct error *error)
{
	struct timeline timeline;
	timeline_open(&timeline, importer);
	journal_fact(importer->journal, FACT_TARGET, "%s", text_base_name(importer->path));
	read(&timeline);
	bool is_empty = !timeline.queue.count && !importer_has_failed(importer);
	if (!is_empty && !importer_has_failed(importer))
		journal_run_beside_store(importer->journal, play, &timeline);
	journal_fact(importer->journal, FACT_RECORDER, "%s", recorder);
	timeline_close(&timeline);
	if (is_empty && timeline.refusal)
		return importer_refuse_kind(importer->path, timeline.refusal, error);
	if (is_empty && importer->invalid_json_at)
		return error_set(error, -EBADMSG,
				 "%s is not valid JSON at byte %" PRId64
				 ", before its first event or sample",
				 importer->path, importer->invalid_json_at);
	return is_empty ? error_set(error, -EBADMSG, "%s %s", importer->path, when_empty)
			: importer_finish(importer, error);
}
