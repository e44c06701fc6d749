/* The import format of Chrome's trace events in JSON, and of a .cpuprofile. */
#include "base/text.h"
#include "import/chrome/own_export.h"
#include "import/chrome/profile.h"
#include "import/common/lines.h"
#include "import/timeline/ftrace_lines.h"

#define BLANKS " \t\r\n"
#define ONLY_TID 1
/* Names stand in for ids in the traces of some tools, and get numbers from here on. */
#define FIRST_NAMED_ID 4500000

struct reading {
	struct timeline *timeline;
	struct own_export own;
	struct map profiles;  /* by the pid and the id */
	struct map named_ids; /* by the hash of the name */
	uint64_t bad_events;
};

static bool recognises(struct bytes head)
{
	const char *at =
		head.at + (bytes_start_with(head, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	at += strspn(at, BLANKS);
	if (*at != '[' && *at != '{')
		return false;
	char next = at[1 + strspn(at + 1, BLANKS)];
	return next && strchr(*at == '[' ? "{[]" : "\"}", next);
}

static bool is_name(struct json id)
{
	return *json_text(id) && isnan(json_number(id));
}

static int64_t id_of(struct reading *reading, struct json id)
{
	struct map_slot *slot =
		is_name(id) ? map_insert(&reading->named_ids, hash_text(0, json_text(id))) : NULL;
	if (slot && !slot->number)
		slot->number = FIRST_NAMED_ID + reading->named_ids.count;
	long double number = json_number(id);
	return slot                     ? (int64_t)slot->number
	       : fabsl(number) < 0x1p63 ? (int64_t)number
					: (int64_t)(hash_text(0, json_text(id)) | 1ULL << 63);
}

static int32_t process_of(struct reading *reading, struct json value)
{
	struct json id = json_member(value, "pid");
	int32_t pid = usable_pid(id.node ? id_of(reading, id) : 0);
	if (is_name(id))
		known_tasks_name_process(&reading->timeline->tasks, pid, json_text(id));
	return pid;
}

static int32_t thread_of(struct reading *reading, struct json value, int32_t pid)
{
	struct json id = json_member(value, "tid");
	int32_t tid = known_tasks_claim(&reading->timeline->tasks, pid,
					id.node ? id_of(reading, id) : pid);
	if (is_name(id))
		known_tasks_name(&reading->timeline->tasks, tid, json_text(id), -1);
	return tid;
}

/* Takes the plain values, and those of the objects one level down. */
static void add_arguments(struct trace_lanes *lanes, uint32_t *list, struct json object,
			  bool is_outer)
{
	JSON_EACH(member, object)
	{
		struct lanetop_argument argument = { .type = LANETOP_ARGUMENT_STRING,
						     .key = json_key(member),
						     .value.string = json_text(member) };
		long double number = json_is(member, JSON_NUMBER) ? json_number(member) : NAN;
		if (json_is(member, JSON_BOOLEAN))
			argument = (struct lanetop_argument){ .type = LANETOP_ARGUMENT_BOOLEAN,
							      .key = argument.key,
							      .value.integer =
								      *json_text(member) == 't' };
		else if (fabsl(number) < 0x1p63 && number == truncl(number))
			argument = (struct lanetop_argument){ .type = LANETOP_ARGUMENT_INTEGER,
							      .key = argument.key,
							      .value.integer = (int64_t)number };
		else if (!isnan(number))
			argument = (struct lanetop_argument){ .type = LANETOP_ARGUMENT_REAL,
							      .key = argument.key,
							      .value.real = (double)number };
		if (is_outer && json_is(member, JSON_OBJECT))
			add_arguments(lanes, list, member, false);
		else if (*json_text(member) && *argument.key)
			trace_lanes_add_argument(lanes, list, argument);
	}
}

static void add_counters(struct timeline *timeline, const struct chrome_event *event,
			 struct json value)
{
	const char *id = json_member_text(value, "id");
	JSON_EACH(member, json_member(value, "args"))
	{
		char name[256];
		bool is_plain = strcmp(json_key(member), "value") == 0 ||
				strcmp(json_key(member), event->name) == 0;
		snprintf(name, sizeof(name), "%.100s%s%.40s%s%.100s", event->name, *id ? " " : "",
			 id, is_plain ? "" : " ", is_plain ? "" : json_key(member));
		if (!isnan(json_number(member)))
			TIMELINE_ADD(timeline, COUNTER, event->time_ns,
				     .value = (double)json_number(member),
				     .subject = TIMELINE_LANE(
					     timeline, LEVEL, name, .role = LANETOP_ROLE_MARKER,
					     .pid = event->pid, .group = "Own counters"));
	}
}

static uint64_t async_id_of(struct json value)
{
	struct json second = json_member(value, "id2");
	uint64_t hash = hash_text(hash_text(0, json_member_text(value, "cat")),
				  json_member_text(value, "id"));
	return hash_text(hash_text(hash, json_member_text(second, "local")),
			 json_member_text(second, "global"));
}

/* The parts of a profile are written by another thread than the one that is sampled. */
static void add_profile_part(struct reading *reading, const struct chrome_event *event,
			     struct json value)
{
	struct json data = json_member(json_member(value, "args"), "data");
	struct json part = json_member(data, "cpuProfile");
	uint64_t key = hash_text(
		pair_key((uint32_t)event->pid, event->phase == 'P' ? 0 : (uint32_t)event->tid),
		json_member_text(value, "id"));
	struct cpu_profile *profile =
		map_find_or_allocate(&reading->profiles, key, sizeof(*profile));
	reading->timeline->importer->failed |= !profile;
	if (!profile)
		return;
	if (!profile->timeline)
		*profile = (struct cpu_profile){ reading->timeline, event->tid,
						 .time_ns = event->time_ns };
	struct json deltas = json_member(data, "timeDeltas");
	cpu_profile_add(profile, part.node ? part : data,
			deltas.node ? deltas : json_member(part, "timeDeltas"));
}

static void take_event(void *user, struct json value)
{
	struct reading *reading = user;
	struct timeline *timeline = reading->timeline;
	struct json arguments = json_member(value, "args");
	/* Some writers give only the CPU time of a slice, which is the least that it lasted. */
	struct json length = json_member(value, json_member(value, "dur").node ? "dur" : "tdur");
	struct chrome_event event = { *json_member_text(value, "ph"),
				      json_time_ns(json_member(value, "ts")), json_time_ns(length),
				      .name = json_member_text(value, "name") };
	/* A writer may end its array with an empty object, so as not to end it with a comma. */
	reading->bad_events +=
		!event.phase && (value.node->size > 1 || !json_is(value, JSON_OBJECT));
	if (!event.phase || own_export_take(&reading->own, value, &event))
		return;
	event.pid = process_of(reading, value);
	if (event.phase == 'M' && strcmp(event.name, "process_name") == 0) {
		known_tasks_name_process(&timeline->tasks, event.pid,
					 json_member_text(arguments, "name"));
	} else if (event.phase == 'M' && strcmp(event.name, "thread_name") == 0) {
		known_tasks_name(&timeline->tasks, thread_of(reading, value, event.pid),
				 json_member_text(arguments, "name"), 0);
	} else if (event.phase != 'M') {
		event.tid = thread_of(reading, value, event.pid);
		event.id = strchr("beSF", event.phase) ? async_id_of(value) : 0;
		/* This slice had not ended when the trace was written. */
		if (event.phase == 'X' && !length.node)
			event.phase = 'B';
		if (text_list_has("Profile ProfileChunk CpuProfile", " ", event.name) &&
		    json_member(arguments, "data").node && strchr("PIi", event.phase))
			add_profile_part(reading, &event, value);
		else if (event.phase == 'C')
			add_counters(timeline, &event, value);
		else if (chrome_phase_is_read(event.phase)) {
			add_arguments(&timeline->lanes, &event.arguments, arguments, true);
			chrome_event_add(timeline, &event);
		}
	}
}

static void add_system_trace(struct timeline *timeline, const char *text)
{
	SCOPED(ftrace_lines_free) struct ftrace_lines lines = { .timeline = timeline };
	char line[4096];
	while (text_split(&text, "\n", line, sizeof(line)))
		ftrace_lines_take(&lines, line);
}

static const char *other_format(struct json whole)
{
	if (strstr(json_member_text(whole, "$schema"), "speedscope") ||
	    json_member(json_member(whole, "shared"), "frames").node)
		return "a file of speedscope; open the profile that it was made from";
	if (json_member(json_member(whole, "profile"), "libs").node ||
	    (json_member(whole, "meta").node && json_member(whole, "threads").node))
		return "a profile of the Firefox Profiler or samply; open it at "
		       "profiler.firefox.com";
	if (json_member(json_member(whole, "head"), "selfSize").node ||
	    json_member(whole, "snapshot").node)
		return "a heap profile of V8; open it in Chrome's DevTools";
	return NULL;
}

static void take_rest(void *user, struct json whole)
{
	struct reading *reading = user;
	struct timeline *timeline = reading->timeline;
	struct cpu_profile profile = { timeline, .tid = ONLY_TID };
	struct json frames = json_member(whole, "stackFrames");
	if ((timeline->refusal = other_format(whole)))
		return;
	add_system_trace(timeline, json_member_text(whole, "systemTraceEvents"));
	if (frames.node) {
		cpu_profile_add_stack_frames(&profile, frames);
		JSON_EACH(sample, json_member(whole, "samples"))
		cpu_profile_add_sample(
			&profile, thread_of(reading, sample, process_of(reading, sample)),
			json_time_ns(json_member(sample, "ts")), json_member(sample, "sf"));
	} else if (json_member(whole, "samples").node) {
		known_tasks_name(&timeline->tasks, ONLY_TID, "JavaScript", 0);
		cpu_profile_add(&profile, whole, json_member(whole, "timeDeltas"));
	}
	cpu_profile_finish(&profile);
}

static void read_trace(struct timeline *timeline)
{
	struct reading reading = { timeline, .own.timeline = timeline };
	timeline_announce(timeline, LANETOP_TRACK_SLICES, "markers", LANETOP_ROLE_MARKER, NULL);
	json_read(timeline->importer, take_event, take_rest, &reading);
	MAP_EACH_POINTER(struct cpu_profile, profile, &reading.profiles)
		cpu_profile_finish(profile);
	if (reading.bad_events)
		importer_note(
			timeline->importer, NULL,
			"Items that are no events, since they have no phase, are left out: %" PRIu64
			".",
			reading.bad_events);
	own_export_free(&reading.own);
	map_free_pointers(&reading.profiles);
	map_free(&reading.named_ids);
}

static int load(struct importer *importer, struct error *error)
{
	return timeline_read(importer, "Chrome's format", read_trace,
			     "is JSON, but has neither Chrome's trace events nor the samples and "
			     "times of a .cpuprofile; it may be cut short",
			     error);
}

const struct import_format chrome_format = { "trace", recognises, .load = load };
