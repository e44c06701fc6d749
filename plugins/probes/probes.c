/*
 * The probes plugin times every call of the functions that the user names, in a program that has
 * not been changed. This file opens the probes, and turns off those that cost too much.
 */
#include "base/text.h"
#include "base/units.h"
#include "calls.h"
#include "common/tracepoint.h"

#define MOST_PROBES 64
/* A burst may use the hits of this many seconds at once. */
#define BURST_SECONDS 5

struct probe {
	struct probed probed;
	struct probes *plugin;
	uint64_t place;
	uint32_t event; /* 0 once the probe is off */
	struct label cheaper_event;
	struct lanetop_perf_field sp, site;
	int64_t last_hit_ns;
	double excess; /* the hits beyond the allowed rate */
};

struct probes {
	struct calls calls;
	int64_t most_hits;
	int err; /* of the first probe that could not be opened */
	struct probe list[MOST_PROBES];
	size_t count;
};

static void on_record(void *user, const struct lanetop_perf_record *record);

static int open_event(struct probe *probe, const char *event, const char **refusal)
{
	const struct wanted_field fields[] = { { "sp", &probe->sp },
					       { "site", &probe->site },
					       { 0 } };
	struct lanetop_perf_request request = { .flags = LANETOP_PERF_WANT_RAW,
						.event = event,
						.period = 1,
						.callback = on_record,
						.user = probe };
	int64_t id = tracepoint_open(probe->plugin->calls.host, request, fields, refusal);
	probe->event = (uint32_t)MAX(id, 0);
	return (int)MIN(id, 0);
}

/* Much of the cost may come from a function to which this one jumps, so that is given up first. */
static void cut_cost(struct probe *probe, int64_t time_ns)
{
	const struct lanetop_host *host = probe->plugin->calls.host;
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	perf->close(host, probe->event);
	probe->event = 0;
	probe->excess /= 2;
	calls_give_up(&probe->plugin->calls, 0, &probe->probed, time_ns);
	if (*probe->cheaper_event.text &&
	    open_event(probe, probe->cheaper_event.text, &(const char *){ NULL }) == 0)
		host_note(host, LANETOP_ROLE_MARKER,
			  "The probe on '%s' cost too much, so it stopped following that "
			  "function's jumps to other functions. The calls of a moment are missing.",
			  probe->probed.name);
	else
		host_note(host, NULL,
			  "The probe on '%s' turned itself off, and later calls are missing: it "
			  "kept firing over %" PRId64
			  " times in a second, at a cost of microseconds each. Probe a caller, or "
			  "raise probes.most_hits.",
			  probe->probed.name, probe->plugin->most_hits);
	*probe->cheaper_event.text = '\0';
}

static void on_record(void *user, const struct lanetop_perf_record *record)
{
	struct probe *probe = user;
	struct calls *calls = &probe->plugin->calls;
	if (record->type == LANETOP_PERF_BLIND)
		calls_give_up(calls, 0, &probe->probed, record->time_ns);
	if (record->type != LANETOP_PERF_SAMPLE || !record->task)
		return;
	calls_take(calls, &(struct hit){ &probe->probed, record->task, record->time_ns,
					 (uint64_t)tracepoint_read_field(record, &probe->sp),
					 (unsigned)tracepoint_read_field(record, &probe->site) });
	double allowed = (double)probe->plugin->most_hits;
	probe->excess =
		1 + MAX(probe->excess - allowed * (double)(record->time_ns - probe->last_hit_ns) /
						(double)SECOND,
			0);
	probe->last_hit_ns = record->time_ns;
	if (probe->excess > BURST_SECONDS * allowed)
		cut_cost(probe, record->time_ns);
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct probes *plugin = user;
	if (event->type == LANETOP_TASK_END || event->type == LANETOP_TASK_EXEC)
		calls_forget(&plugin->calls, event->task, event->time_ns);
}

/* Two of the user's names may stand for the same function, whose calls must not count twice. */
static void add_probe(void *user, const struct lanetop_probe *found)
{
	struct probes *plugin = user;
	const struct lanetop_host *host = plugin->calls.host;
	if (found->caveat)
		host->note(host, LANETOP_ROLE_MARKER, found->caveat);
	for (size_t i = 0; i < plugin->count; i++)
		if (plugin->list[i].place == found->place)
			return;
	if (plugin->err || !found->event)
		return;
	if (plugin->count == MOST_PROBES) {
		plugin->err = host_fail(host, -EDOM,
					"the names match too many functions; choose at most %d",
					MOST_PROBES);
		return;
	}
	struct probe *probe = &plugin->list[plugin->count++];
	*probe = (struct probe){ .probed.label = host->intern(host, found->name),
				 .plugin = plugin,
				 .place = found->place };
	text_copy(probe->probed.name, sizeof(probe->probed.name), found->name);
	text_copy(probe->cheaper_event.text, sizeof(probe->cheaper_event.text),
		  found->cheaper_event ? found->cheaper_event : "");
	const char *refusal;
	if (open_event(probe, found->event, &refusal) != 0)
		plugin->err =
			host_fail(host, -EACCES, "cannot probe '%s': %s", found->name, refusal);
}

static void probes_close(void *state)
{
	struct probes *plugin = state;
	calls_free(&plugin->calls);
	free(plugin);
}

static int32_t probes_open(const struct lanetop_host *host, void **state)
{
	const struct lanetop_probes *probes = host->extension(host, LANETOP_EXTENSION_PROBES);
	struct probes *plugin = calloc(1, sizeof(*plugin));
	if (!plugin)
		return -ENOMEM;
	plugin->calls.host = host;
	plugin->most_hits = host->option_number(host, "most_hits");
	char name[PATH_MAX];
	int err = 0;
	for (const char *list = host->option_text(host, "probe");
	     !err && !plugin->err && text_split(&list, ";", name, sizeof(name));)
		err = probes->define(host, name, add_probe, plugin);
	if (err || (err = plugin->err)) {
		probes_close(plugin);
		return err;
	}
	/* A track without a thread tells the views that calls are recorded, even if none occurs. */
	DECLARE_TRACK(host, LANETOP_TRACK_SLICES, "probes", .role = LANETOP_ROLE_MARKER);
	host_watch_tasks(host, on_task, plugin);
	*state = plugin;
	return 0;
}

static void probes_control(void *state, uint32_t command, int64_t time_ns)
{
	struct probes *plugin = state;
	if (command == LANETOP_CONTROL_PAUSE)
		calls_give_up(&plugin->calls, 0, NULL, time_ns);
}

static const struct lanetop_option options[] = {
	TEXT_OPTION("probe", "", "The functions and USDT probes to time, separated by semicolons"),
	INTEGER_OPTION(
		"most_hits", "20000", 1, 100000000,
		"A probe turns itself off if it keeps firing more often than this in a second"),
	{ 0 },
};

DEFINE_PLUGIN("probes", "The time of every call of chosen functions, with uprobes",
	      .options = options, .open = probes_open, .close = probes_close,
	      .control = probes_control);
