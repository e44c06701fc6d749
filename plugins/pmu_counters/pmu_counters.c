/* The pmu_counters plugin counts hardware and software events over time. */
#include <lanetop/perf.h>

#include "base/text.h"
#include "common/sysfs.h"
#include "formulas.h"
#include "metrics.h"
#include "stolen_time.h"

/* An event that the user has asked for. If it is not counted, `role` says why. */
struct named {
	char name[EVENT_NAME_BYTES];
	const char *role;
};

struct pmu_counters {
	const struct lanetop_host *host;
	const struct lanetop_counts *counts;
	struct metrics metrics;
	struct named named[MOST_EVENTS];
	size_t named_count;
	uint32_t group, counts_group;
	struct stolen_time stolen;
	/* Events with the same problem share one note. These are the lists of their names. */
	struct buffer absent, user_only;
	char user_only_reason[512];
};

static void add_to_list(struct buffer *list, const char *name)
{
	buffer_printf(list, "%s%s", list->size ? ", " : "", name);
}

/* The other events are in a folded group, because the lanes of their ratios are more useful. */
static bool has_own_lane(const struct event *event)
{
	return event_goes_by(event, "page-faults") || event_goes_by(event, "context-switches") ||
	       event_goes_by(event, "cpu-migrations");
}

static uint32_t declare_total(const struct pmu_counters *plugin,
			      const struct lanetop_reading *place, const char *name,
			      const char *role, const char *unit)
{
	return DECLARE_TRACK(plugin->host, LANETOP_TRACK_TOTAL, name, .role = role, .unit = unit,
			     .parent = plugin->counts_group, .task = place->task,
			     .flags = place->cpu < 0 ? 0 : LANETOP_HAS_CPU,
			     .cpu = (uint32_t)place->cpu);
}

static int add_event(struct pmu_counters *plugin, const char *name, bool in_group)
{
	const struct lanetop_host *host = plugin->host;
	struct lanetop_counted result = { .size = sizeof(result) };
	for (size_t i = 0; i < plugin->named_count; i++)
		if (strcmp(plugin->named[i].name, name) == 0)
			return -EEXIST;
	if (plugin->named_count == MOST_EVENTS)
		return host_fail(host, -EDOM, "name at most 64 events");
	int err = plugin->counts->add(host, name, in_group ? LANETOP_COUNT_IN_GROUP : 0, &result);
	if (err == -EDOM)
		return host_fail(host, err, "%s", result.message);
	struct named *named = &plugin->named[plugin->named_count++];
	text_copy(named->name, sizeof(named->name), name);
	named->role = !err             ? NULL
		      : err == -ENOENT ? LANETOP_ROLE_COUNT_ABSENT
				       : LANETOP_ROLE_COUNT_DENIED;
	if (err == -ENOENT) {
		add_to_list(&plugin->absent, name);
	} else if (err) {
		host_note(host, LANETOP_ROLE_COUNT, "%s is not counted: %s.", name, result.message);
	} else {
		struct event *event = &plugin->metrics.events[plugin->metrics.event_count++];
		text_copy(event->name, sizeof(event->name), name);
		text_copy(event->unit, sizeof(event->unit), result.unit);
		if (result.flags & LANETOP_PERF_IS_CLOCK) {
			plugin->stolen.needs_note = true;
		} else if (result.flags & LANETOP_PERF_KERNEL_DENIED) {
			add_to_list(&plugin->user_only, name);
			text_copy(plugin->user_only_reason, sizeof(plugin->user_only_reason),
				  result.message);
		}
	}
	return err;
}

static void declare_counts(struct pmu_counters *plugin)
{
	struct event *event = plugin->metrics.events;
	plugin->counts_group = DECLARE_TRACK(plugin->host, LANETOP_TRACK_GROUP, "Counts",
					     .role = LANETOP_ROLE_SUMMARY, .parent = plugin->group);
	for (const struct named *named = plugin->named; named < plugin->named + plugin->named_count;
	     named++) {
		if (named->role) {
			DECLARE_TRACK(plugin->host, LANETOP_TRACK_TOTAL, named->name,
				      .role = named->role, .parent = plugin->counts_group);
			continue;
		}
		event->track = DECLARE_TRACK(plugin->host, LANETOP_TRACK_TOTAL, event->name,
					     .role = LANETOP_ROLE_COUNT, .unit = event->unit,
					     .parent = has_own_lane(event) ? plugin->group
									   : plugin->counts_group);
		event++;
	}
}

/* The leader of a group is the first of its events that can be opened. */
static int add_events(struct pmu_counters *plugin, const char *names)
{
	SCOPED(buffer_free) struct buffer expanded = { 0 };
	int err = event_list_expand(plugin->host, names, &expanded);
	if (err)
		return err;
	struct event_list list = { .rest = buffer_text(&expanded) };
	for (bool has_leader = false; event_list_next(&list);) {
		has_leader &= list.in_group;
		err = add_event(plugin, list.name, has_leader);
		if (err == -EDOM)
			return err;
		has_leader |= !err;
	}
	return list.is_malformed ? host_fail(plugin->host, -EDOM, EVENT_LIST_MALFORMED) : 0;
}

static bool applies(const struct pmu_counters *plugin, const struct top_down *method)
{
	struct lanetop_counted result = { .size = sizeof(result) };
	char start[256];
	if (method->file && !(sysfs_text(NULL, start, sizeof(start), "%s", method->file) &&
			      strstr(start, method->sign)))
		return false;
	for (struct event_list list = { .rest = method->events }; event_list_next(&list);)
		if (plugin->counts->add(plugin->host, list.name, LANETOP_COUNT_TRY, &result) != 0)
			return false;
	return true;
}

static int add_top_down(struct pmu_counters *plugin)
{
	const struct top_down *method = top_downs;
	while (method->events && !applies(plugin, method))
		method++;
	if (!method->events) {
		host_note(plugin->host, LANETOP_ROLE_COUNT,
			  "There is no top-down split: this CPU lacks its events, or they are not "
			  "permitted; `lanetop doctor` says which.");
		return 0;
	}
	int err = add_events(plugin, method->events);
	uint32_t group = DECLARE_TRACK(plugin->host, LANETOP_TRACK_GROUP, "Top-down",
				       .role = LANETOP_ROLE_TOP_DOWN, .parent = plugin->group);
	for (size_t i = 0; i < TOP_DOWN_PARTS; i++)
		metrics_add(&plugin->metrics, group, top_down_names[i], "%", method->parts[i]);
	return err;
}

/* The first record, at the start of the period, matters only if the track is new or was paused. */
static void emit_total(const struct pmu_counters *plugin, const struct lanetop_reading *reading,
		       uint32_t track, double total, double added)
{
	emit_counter(plugin->host, track, reading->from_ns, total - added);
	emit_counter(plugin->host, track, reading->to_ns, total);
}

static void on_reading(void *user, const struct lanetop_reading *reading)
{
	const struct pmu_counters *plugin = user;
	bool is_whole = !reading->task && reading->cpu < 0;
	uint32_t track =
		declare_total(plugin, reading, "enabled", LANETOP_ROLE_COUNT_ENABLED, "ns");
	emit_total(plugin, reading, track, reading->enabled_ns, reading->added_enabled_ns);
	for (size_t i = 0; i < plugin->metrics.event_count; i++) {
		const struct event *event = &plugin->metrics.events[i];
		const struct lanetop_count *count = &reading->counts[i];
		track = is_whole ? event->track
				 : declare_total(plugin, reading, event->name, LANETOP_ROLE_COUNT,
						 event->unit);
		emit_total(plugin, reading, track, count->total, count->added);
		if (count->missed_ns > 0) {
			track = declare_total(plugin, reading, event->name,
					      LANETOP_ROLE_COUNT_MISSED, "ns");
			emit_total(plugin, reading, track, count->missed_ns,
				   count->added_missed_ns);
		}
	}
	if (is_whole)
		metrics_emit(&plugin->metrics, reading);
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct pmu_counters *plugin = user;
	if (event->type == LANETOP_TASK_END)
		plugin->counts->read(plugin->host, event->task, event->time_ns, on_reading, plugin);
}

static int set_up(struct pmu_counters *plugin)
{
	const struct lanetop_host *host = plugin->host;
	plugin->group = DECLARE_TRACK(plugin->host, LANETOP_TRACK_GROUP, "Events");
	int err = host->option_number(host, "top_down") ? add_top_down(plugin) : 0;
	if (!err)
		err = add_events(plugin, host->option_text(host, "events"));
	if (!err && !plugin->named_count)
		err = host_fail(host, -EDOM, "name an event to count, such as task-clock");
	if (!err)
		err = metrics_add_from_option(&plugin->metrics, plugin->group);
	uint32_t splits = (host->option_number(host, "per_thread") ? LANETOP_COUNT_PER_THREAD : 0) |
			  (host->option_number(host, "per_cpu") ? LANETOP_COUNT_PER_CPU : 0);
	if (err || (err = plugin->counts->start(host, splits)))
		return err;
	for (const struct formula *formula = formulas; formula->name; formula++)
		metrics_add(&plugin->metrics, plugin->group, formula->name, formula->unit,
			    formula->text);
	declare_counts(plugin);
	if (plugin->absent.size)
		host_note(host, LANETOP_ROLE_COUNT,
			  "This machine cannot count %.1000s; `lanetop list events` shows the "
			  "events that it can count.",
			  plugin->absent.data);
	if (plugin->user_only.size)
		host_note(host, LANETOP_ROLE_COUNT, "Only user mode is counted of %.1000s: %s.",
			  plugin->user_only.data, plugin->user_only_reason);
	return 0;
}

static int32_t counters_open(const struct lanetop_host *host, void **state)
{
	struct pmu_counters *plugin = calloc(1, sizeof(*plugin));
	if (!plugin)
		return -ENOMEM;
	plugin->host = plugin->metrics.host = host;
	plugin->counts = plugin->metrics.counts = host->extension(host, LANETOP_EXTENSION_COUNTS);
	int err = set_up(plugin);
	buffer_free(&plugin->absent);
	buffer_free(&plugin->user_only);
	if (err) {
		free(plugin);
		return err;
	}
	host_watch_tasks(host, on_task, plugin);
	host->set_period(host, host->option_number(host, "poll") * MS);
	*state = plugin;
	return 0;
}

static int32_t counters_collect(void *state, int64_t now_ns)
{
	struct pmu_counters *plugin = state;
	plugin->counts->read(plugin->host, 0, now_ns, on_reading, plugin);
	return 0;
}

static void counters_control(void *state, uint32_t command, int64_t time_ns)
{
	struct pmu_counters *plugin = state;
	(void)time_ns;
	stolen_time_control(&plugin->stolen, plugin->host, command);
}

static const struct lanetop_option options[] = {
	TEXT_OPTION("events",
		    "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,"
		    "branches,branch-misses,cache-references,cache-misses,"
		    "stalled-cycles-frontend,stalled-cycles-backend",
		    "The events to count; events in braces are counted together"),
	BOOLEAN_OPTION("top_down", "no", "Also split the pipeline's slots into four causes"),
	TEXT_OPTION("formulas", "", "More ratios, written as NAME = a / b and separated by |"),
	BOOLEAN_OPTION("per_thread", "no", "Also count each thread separately"),
	BOOLEAN_OPTION("per_cpu", "no", "Also count each CPU separately"),
	INTEGER_OPTION("poll", "100", 1, 1000, "Milliseconds between readings"),
	{ 0 },
};

DEFINE_PLUGIN("pmu_counters",
	      "Instructions per cycle, misses and stalls; page faults, switches and migrations",
	      .options = options, .open = counters_open, .collect = counters_collect, .close = free,
	      .control = counters_control);
