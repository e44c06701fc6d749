/* The export writes each track as a made-up thread, and says in its metadata whose track that is.
 */
#include "import/chrome/own_export.h"

#include "base/text.h"

#define MACHINE_PID 10000000

struct own_track {
	int32_t tid; /* 0 for a track of a process or of the machine */
	char name[128];
};

static int32_t id_of(struct json value)
{
	long double id = json_number(value);
	return id > 0 && id <= INT32_MAX ? (int32_t)id : 0;
}

static void add_state(struct timeline *timeline, const struct chrome_event *event,
		      struct json arguments)
{
	static const char *const names[] = {
		[STATE_RUNNING] = "running", "runnable", "sleeping", "blocked"
	};
	for (uint8_t state = STATE_RUNNING; state <= (uint8_t)STATE_BLOCKED; state++) {
		if (strcmp(event->name, names[state]) != 0 || event->length_ns >= LATEST_NS ||
		    event->time_ns == INT64_MAX)
			continue;
		if (strcmp(json_member_text(arguments, "estimated"), "true") == 0)
			timeline->scheduling.estimated |= 1U << state;
		struct json cpu = json_member(arguments, "cpu");
		timeline_add(timeline,
			     &(struct event){ event->time_ns, .subject = (uint32_t)event->tid,
					      .cpu = usable_cpu(cpu.node ? id_of(cpu) : -1),
					      .type = EVENT_STATE, .state = state });
		TIMELINE_ADD(timeline, STATE, event->time_ns + MAX(event->length_ns, 0),
			     .subject = (uint32_t)event->tid, .state = LANETOP_STATE_UNKNOWN);
	}
}

static void add_to_track(struct timeline *timeline, const struct own_track *track,
			 const struct chrome_event *event, struct json value)
{
	const char *role = json_member_text(value, "cat");
	bool is_instant = event->phase == 'i';
	bool has_label =
		strcmp(event->name, track->name) != 0 || strcmp(role, LANETOP_ROLE_MARKER) == 0;
	struct event added = { event->time_ns, .length_ns = is_instant ? 0 : event->length_ns,
			       .name = has_label ? timeline_label(timeline, event->name) : 0,
			       .type = is_instant ? EVENT_INSTANT : EVENT_SPAN };
	added.subject = trace_lanes_find(
		&timeline->lanes,
		&(struct lane_name){ is_instant ? LANETOP_TRACK_INSTANTS : LANETOP_TRACK_SLICES,
				     track->name, role, .pid = event->pid, .tid = track->tid });
	if (strcmp(role, LANETOP_ROLE_FRAME) == 0 &&
	    (!has_label || strcmp(event->name, LANETOP_FRAME_JANKY) == 0) && !is_instant &&
	    !__builtin_add_overflow(added.time_ns, added.length_ns, &added.time_ns)) {
		added.type = EVENT_FRAME;
		added.more =
			(uint32_t)id_of(json_member(json_member(value, "args"), LANETOP_KEY_FRAME));
	}
	if (text_list_has(LANETOP_ROLE_FRAME " " LANETOP_ROLE_WAIT " " LANETOP_ROLE_SYSCALL, " ",
			  role))
		timeline_announce(timeline, LANETOP_TRACK_SLICES, role, role, NULL);
	timeline_add(timeline, &added);
}

static void add_counter(struct timeline *timeline, const struct chrome_event *event,
			struct json value)
{
	int32_t tid = id_of(json_member(value, "id"));
	known_tasks_place(&timeline->tasks, tid, event->pid, true);
	JSON_EACH(member, json_member(value, "args"))
	TIMELINE_ADD(timeline, COUNTER, event->time_ns, .value = (double)json_number(member),
		     .subject = TIMELINE_LANE(timeline, LEVEL, event->name,
					      .unit = strcmp(json_key(member), "value") == 0
							      ? NULL
							      : json_key(member),
					      .pid = event->pid, .tid = tid));
}

static void add_track(struct own_export *export, int32_t made_up_tid, int32_t pid,
		      struct json arguments)
{
	struct known_tasks *tasks = &export->timeline->tasks;
	struct own_track *track =
		map_find_or_allocate(&export->tracks, (uint32_t)made_up_tid, sizeof(*track));
	tasks->importer->failed |= !track;
	if (!track)
		return;
	track->tid = id_of(json_member(arguments, "thread"));
	text_copy(track->name, sizeof(track->name), json_member_text(arguments, "track"));
	known_tasks_place(tasks, track->tid, pid, true);
	known_tasks_name(tasks, track->tid, json_member_text(arguments, "comm"), 0);
}

bool own_export_take(struct own_export *export, struct json value, struct chrome_event *event)
{
	struct json arguments = json_member(value, "args");
	export->is_recognised |= event->phase == 'M' &&
				 strcmp(json_member_text(arguments, "writer"), "lanetop") == 0;
	if (!export->is_recognised)
		return false;
	const char *role = json_member_text(value, "cat");
	event->tid = id_of(json_member(value, "tid"));
	event->pid = id_of(json_member(value, "pid")) % MACHINE_PID;
	const struct own_track *track = map_pointer(&export->tracks, (uint32_t)event->tid);
	if (event->phase == 'M' && !json_member(arguments, "track").node)
		return false;
	if (event->phase == 'M')
		add_track(export, event->tid, event->pid, arguments);
	else if (event->phase == 'C')
		add_counter(export->timeline, event, value);
	else if (event->phase == 'X' && strcmp(role, LANETOP_ROLE_STATE) == 0)
		add_state(export->timeline, event, arguments);
	/* The lanes of the CPUs follow from the states. */
	else if (track && (event->phase == 'X' || event->phase == 'i') &&
		 strcmp(role, LANETOP_ROLE_CPU) != 0)
		add_to_track(export->timeline, track, event, value);
	return true;
}

void own_export_free(struct own_export *export)
{
	map_free_pointers(&export->tracks);
}
