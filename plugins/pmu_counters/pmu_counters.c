/* Counts hardware and software events over time. */
#include "pmu_counters.h"

#include <errno.h>
#include <lanetop/perf.h>
#include <lanetop/tasks.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clocks.h"
#include "formulas.h"

#define NOTE_BYTES 2048

/* Events that share a fate share a note. */
struct fate {
	char names[NOTE_BYTES / 2], reason[NOTE_BYTES / 4];
};

struct fates {
	struct fate absent, user_only;
};

static void share_fate(struct fate *fate, const char *name, const char *reason)
{
	size_t length = strlen(fate->names);
	snprintf(fate->names + length, sizeof(fate->names) - length, "%s%s", length ? ", " : "",
		 name);
	snprintf(fate->reason, sizeof(fate->reason), "%s", reason);
}

static uint32_t declare(const struct pmu_counters *plugin, uint32_t kind, const char *name,
			const char *role, uint32_t parent)
{
	return plugin->host->track(plugin->host,
				   &(struct lanetop_track){ sizeof(struct lanetop_track), kind,
							    name, role, .parent = parent });
}

/* The rest are in a folded group: the lanes of their ratios say more. */
static bool has_own_lane(const struct event *event)
{
	return event_goes_by(event, "page-faults") || event_goes_by(event, "context-switches") ||
	       event_goes_by(event, "cpu-migrations");
}

static uint32_t declare_total(const struct pmu_counters *plugin,
			      const struct lanetop_reading *place, const char *name,
			      const char *role, const char *unit, bool has_lane)
{
	return plugin->host->track(
		plugin->host,
		&(struct lanetop_track){
			sizeof(struct lanetop_track), LANETOP_TRACK_TOTAL, name, role, unit,
			has_lane ? plugin->group : plugin->counts_group, place->task,
			place->cpu < 0 ? 0 : LANETOP_HAS_CPU, .cpu = (uint32_t)place->cpu });
}

static int add_event(struct pmu_counters *plugin, const char *name, bool in_group,
		     struct fates *fates)
{
	const struct lanetop_host *host = plugin->host;
	struct lanetop_counted result = { .size = sizeof(result) };
	char text[NOTE_BYTES];
	for (size_t i = 0; i < plugin->named_count; i++)
		if (strcmp(plugin->named[i].name, name) == 0)
			return -EEXIST;
	result.message = "name at most 64 events";
	int err = plugin->named_count == MOST_EVENTS
			  ? -EDOM
			  : plugin->counts->add(host, name, in_group ? LANETOP_COUNT_IN_GROUP : 0,
						&result);
	if (err == -EDOM) {
		host->explain(host, result.message);
		return err;
	}
	struct named *named = &plugin->named[plugin->named_count++];
	snprintf(named->name, sizeof(named->name), "%s", name);
	named->role = !err             ? NULL
		      : err == -ENOENT ? LANETOP_ROLE_COUNT_ABSENT
				       : LANETOP_ROLE_COUNT_DENIED;
	if (err == -ENOENT) {
		share_fate(&fates->absent, name, "");
	} else if (err) {
		snprintf(text, sizeof(text), "%s is not counted: %s.", name, result.message);
		host->note(host, LANETOP_ROLE_COUNT, text);
	} else {
		struct event *event = &plugin->events[plugin->event_count++];
		snprintf(event->name, sizeof(event->name), "%s", name);
		snprintf(event->unit, sizeof(event->unit), "%s", result.unit);
		if (result.flags & LANETOP_PERF_KERNEL_DENIED &&
		    !(result.flags & LANETOP_PERF_IS_CLOCK))
			share_fate(&fates->user_only, name, result.message);
	}
	return err;
}

static void declare_counts(struct pmu_counters *plugin)
{
	struct event *event = plugin->events;
	plugin->counts_group =
		declare(plugin, LANETOP_TRACK_GROUP, "Counts", LANETOP_ROLE_SUMMARY, plugin->group);
	for (const struct named *named = plugin->named; named < plugin->named + plugin->named_count;
	     named++) {
		if (named->role) {
			declare(plugin, LANETOP_TRACK_TOTAL, named->name, named->role,
				plugin->counts_group);
			continue;
		}
		event->track =
			declare_total(plugin, &(struct lanetop_reading){ .cpu = -1 }, event->name,
				      LANETOP_ROLE_COUNT, event->unit, has_own_lane(event));
		event++;
	}
}

/* A group's first event that opens leads it. */
static int add_events(struct pmu_counters *plugin, const char *names, bool as_group,
		      struct fates *fates)
{
	struct event_list list = { .rest = names };
	for (bool has_leader = false; event_list_next(&list);) {
		has_leader &= list.in_group || as_group;
		int err = add_event(plugin, list.name, has_leader, fates);
		if (err == -EDOM)
			return err;
		has_leader |= !err;
	}
	if (list.is_malformed)
		plugin->host->explain(plugin->host, EVENT_LIST_MALFORMED);
	return list.is_malformed ? -EDOM : 0;
}

static bool has_all(const struct pmu_counters *plugin, const char *names)
{
	struct lanetop_counted result = { .size = sizeof(result) };
	for (struct event_list list = { .rest = names }; event_list_next(&list);)
		if (plugin->counts->add(plugin->host, list.name, LANETOP_COUNT_TRY, &result) != 0)
			return false;
	return true;
}

static int add_top_down(struct pmu_counters *plugin, struct fates *fates)
{
	const struct top_down *method = top_downs;
	while (method->events && !has_all(plugin, method->events))
		method++;
	if (!method->events) {
		plugin->host->note(
			plugin->host, LANETOP_ROLE_COUNT,
			"There is no top-down split: this CPU lacks its events, or they are not "
			"permitted; `lanetop doctor` says which.");
		return 0;
	}
	int err = add_events(plugin, method->events, true, fates);
	uint32_t group = declare(plugin, LANETOP_TRACK_GROUP, "Top-down", LANETOP_ROLE_TOP_DOWN,
				 plugin->group);
	for (size_t i = 0; i < TOP_DOWN_PARTS; i++)
		metrics_add(plugin, group, top_down_names[i], "%", method->parts[i]);
	return err;
}

static void tell_fates(const struct lanetop_host *host, const struct fates *fates)
{
	char text[NOTE_BYTES];
	snprintf(text, sizeof(text),
		 "This machine cannot count %s; `lanetop list events` has those that it can.",
		 fates->absent.names);
	if (fates->absent.names[0])
		host->note(host, LANETOP_ROLE_COUNT, text);
	snprintf(text, sizeof(text), "Only user mode is counted of %s: %s.", fates->user_only.names,
		 fates->user_only.reason);
	if (fates->user_only.names[0])
		host->note(host, LANETOP_ROLE_COUNT, text);
}

/* The first record counts only where the track is new, or was paused. */
static void emit_total(const struct pmu_counters *plugin, const struct lanetop_reading *reading,
		       uint32_t track, double total, double added)
{
	struct lanetop_record records[] = {
		{ sizeof(records[0]), LANETOP_RECORD_COUNTER, reading->from_ns, total - added,
		  .track = track },
		{ sizeof(records[0]), LANETOP_RECORD_COUNTER, reading->to_ns, total,
		  .track = track },
	};
	plugin->host->emit(plugin->host, records, 2);
}

static void on_reading(void *user, const struct lanetop_reading *reading)
{
	const struct pmu_counters *plugin = user;
	bool is_whole = !reading->task && reading->cpu < 0;
	emit_total(
		plugin, reading,
		declare_total(plugin, reading, "enabled", LANETOP_ROLE_COUNT_ENABLED, "ns", false),
		reading->enabled_ns, reading->added_enabled_ns);
	for (size_t i = 0; i < plugin->event_count; i++) {
		const struct event *event = &plugin->events[i];
		const struct lanetop_count *count = &reading->counts[i];
		emit_total(plugin, reading,
			   is_whole ? event->track
				    : declare_total(plugin, reading, event->name,
						    LANETOP_ROLE_COUNT, event->unit, false),
			   count->total, count->added);
		if (count->missed_ns > 0)
			emit_total(plugin, reading,
				   declare_total(plugin, reading, event->name,
						 LANETOP_ROLE_COUNT_MISSED, "ns", false),
				   count->missed_ns, count->added_missed_ns);
	}
	if (is_whole)
		metrics_emit(plugin, reading);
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
	struct fates fates = { 0 };
	plugin->group = declare(plugin, LANETOP_TRACK_GROUP, "Events", NULL, 0);
	int err = host->option_number(host, "top_down") ? add_top_down(plugin, &fates) : 0;
	if (!err)
		err = add_events(plugin, host->option_text(host, "events"), false, &fates);
	if (!err && !plugin->named_count) {
		host->explain(host, "name an event to count, such as task-clock");
		err = -EDOM;
	}
	if (!err)
		err = metrics_add_users(plugin);
	if (!err)
		err = plugin->counts->start(
			host,
			(host->option_number(host, "per_thread") ? LANETOP_COUNT_PER_THREAD : 0) |
				(host->option_number(host, "per_cpu") ? LANETOP_COUNT_PER_CPU : 0));
	if (err)
		return err;
	for (const struct formula *formula = formulas; formula->name; formula++)
		metrics_add(plugin, plugin->group, formula->name, formula->unit, formula->text);
	declare_counts(plugin);
	tell_fates(host, &fates);
	return 0;
}

static int32_t counters_open(const struct lanetop_host *host, void **state)
{
	const struct lanetop_tasks *tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	struct pmu_counters *plugin = calloc(1, sizeof(*plugin));
	if (!plugin)
		return -ENOMEM;
	plugin->host = host;
	plugin->counts = host->extension(host, LANETOP_EXTENSION_COUNTS);
	int err = set_up(plugin);
	if (err) {
		free(plugin);
		return err;
	}
	tasks->watch(host, on_task, plugin);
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

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_TEXT, "events",
	  "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,"
	  "branch-misses,cache-references,cache-misses,stalled-cycles-frontend,stalled-cycles-"
	  "backend",
	  "What to count; those in braces are counted together", 0, 0, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_BOOLEAN, "top_down", "no",
	  "Also split the pipeline's slots into four causes", 0, 0, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_TEXT, "formulas", "",
	  "More ratios, as NAME = a / b, separated by |", 0, 0, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_BOOLEAN, "per_thread", "no", "Count each thread", 0, 0,
	  NULL },
	{ sizeof(options[0]), LANETOP_OPTION_BOOLEAN, "per_cpu", "no", "Count each CPU", 0, 0,
	  NULL },
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "poll", "100",
	  "Milliseconds between readings", 1, 1000, NULL },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "pmu_counters",
	.description =
		"Instructions per cycle, misses and stalls; page faults, switches and migrations",
	.options = options,
	.open = counters_open,
	.collect = counters_collect,
	.close = free,
};
