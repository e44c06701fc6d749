/* A plugin of release 1.1, which calls the host and its extensions. It must never change. */
#include <errno.h>
#include <lanetop/counts.h>
#include <lanetop/launch.h>
#include <lanetop/perf.h>
#include <lanetop/probes.h>
#include <lanetop/stacks.h>
#include <lanetop/tasks.h>
#include <lanetop/thread_state.h>

static const struct lanetop_host *host;
static uint32_t level, samples, threads;

static uint32_t declare(uint32_t kind, const char *name)
{
	return host->track(host, &(struct lanetop_track){ .size = sizeof(struct lanetop_track),
							  .kind = kind,
							  .name = name });
}

static int32_t emit(uint32_t type, uint32_t track, int64_t time_ns, double value)
{
	return host->emit(host,
			  &(struct lanetop_record){ sizeof(struct lanetop_record), type, time_ns,
						    value, track,
						    .label = host->intern(host, "label") },
			  1);
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	(void)user;
	if (event->type != LANETOP_TASK_FOUND && event->type != LANETOP_TASK_BORN)
		return;
	struct lanetop_link link = { sizeof(link), level, .kind = "cause" };
	struct lanetop_argument argument = { sizeof(argument), LANETOP_ARGUMENT_STRING, "release",
					     .value.string = "1.1" };
	struct lanetop_record record = { sizeof(record),
					 LANETOP_RECORD_INSTANT,
					 event->time_ns,
					 .track = threads,
					 .label = host->intern(host, "label"),
					 .links = &link,
					 .arguments = &argument,
					 .link_count = 1,
					 .argument_count = 1 };
	host->emit(host, &record, 1);
}

static void on_record(void *user, const struct lanetop_perf_record *record)
{
	(void)user;
	if (record->type == LANETOP_PERF_SAMPLE && record->stack && record->task)
		emit(LANETOP_RECORD_SAMPLE, samples, record->time_ns, (double)record->weight);
}

static int32_t open_plugin(const struct lanetop_host *given, void **state)
{
	(void)state;
	host = given;
	const struct lanetop_tasks *tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	const struct lanetop_perf *perf = host->extension(host, LANETOP_EXTENSION_PERF);
	const struct lanetop_launch *launch = host->extension(host, LANETOP_EXTENSION_LAUNCH);
	if (!tasks || !perf || !launch || !host->extension(host, LANETOP_EXTENSION_STACKS) ||
	    !host->extension(host, LANETOP_EXTENSION_COUNTS) ||
	    !host->extension(host, LANETOP_EXTENSION_PROBES) ||
	    !host->extension(host, LANETOP_EXTENSION_THREAD_STATE))
		return -ENOSYS;
	level = declare(LANETOP_TRACK_LEVEL, "level");
	samples = declare(LANETOP_TRACK_SAMPLES, "samples");
	threads = declare(LANETOP_TRACK_INSTANTS, "threads");
	tasks->watch(host, on_task, 0);
	launch->set_variable(host, "RELEASED", host->option_text(host, "level"));
	host->note(host, 0, "Release 1.1 was here.");
	host->set_period(host, 20000000);
	return perf->open(
		host,
		&(struct lanetop_perf_request){ .size = sizeof(struct lanetop_perf_request),
						.event = "cpu-clock",
						.frequency_hz = 1000,
						.stream = LANETOP_STREAM_SAMPLES,
						.stack = LANETOP_STACK_DWARF,
						.callback = on_record },
		&(struct lanetop_perf_result){ .size = sizeof(struct lanetop_perf_result) });
}

static int32_t collect(void *state, int64_t now_ns)
{
	(void)state;
	return emit(LANETOP_RECORD_COUNTER, level, now_ns,
		    (double)host->option_number(host, "level"));
}

static int32_t change(void *state)
{
	return collect(state, host->now(host));
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "level", "1", "What its counter says", 0, 9,
	  0 },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = { .size = sizeof(lanetop_plugin_v1),
						  .abi_level = LANETOP_ABI_LEVEL,
						  .name = "released",
						  .options = options,
						  .open = open_plugin,
						  .collect = collect,
						  .change = change };
