/* The cpu_sampler plugin samples the target's call stacks on a clock, or on any perf event. */
#include <lanetop/perf.h>

#include "base/system.h"
#include "base/text.h"
#include "common/event_list.h"
#include "cpu_accounting.h"
#include "fault_sampler.h"
#include "tracer.h"

#define MOST_EVENTS 64
#define DEFAULT_HZ 997 /* as in the table of options */
#define COUNT_PERIOD_NS (100 * MS)
/*
 * Reading the CPU time takes one system call per attached thread and CPU. It may use 1/200 of a
 * CPU.
 */
#define COUNT_DUTY 200

struct sampled_event {
	struct sampler *sampler;
	char name[EVENT_NAME_BYTES];
	bool is_clock;
	uint32_t event;
};

struct sampler {
	const struct lanetop_host *host;
	const struct lanetop_perf *perf;
	struct sampled_event events[MOST_EVENTS];
	size_t count;
	uint32_t clock_event, time_track, stolen_track, unseen_track, machine_stolen_track;
	int64_t collected_ns;
	struct cpu_accounting accounting;
	struct fault_sampler faults;
	struct tracer *tracer; /* used instead of the events, if they are refused */
	struct map tracks;     /* maps a task and the index of an event to the track */
};

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct sampler *sampler = user;
	if (sampler->tracer)
		tracer_on_task(sampler->tracer, event);
	else if (sampler->clock_event)
		cpu_accounting_on_task(&sampler->accounting, event);
	if (event->type != LANETOP_TASK_END)
		return;
	for (uint32_t i = 0; i < sampler->count; i++)
		map_remove(&sampler->tracks, pair_key(event->task, i));
	fault_sampler_end_thread(&sampler->faults, event->task);
}

static uint32_t declare(const struct sampled_event *sampled, uint32_t task)
{
	return DECLARE_TRACK(sampled->sampler->host, LANETOP_TRACK_SAMPLES, sampled->name,
			     .role = LANETOP_ROLE_SAMPLE,
			     .unit = sampled->is_clock ? "ns" : "events", .task = task);
}

static void on_record(void *user, const struct lanetop_perf_record *record)
{
	const struct sampled_event *sampled = user;
	struct sampler *sampler = sampled->sampler;
	if (record->type != LANETOP_PERF_SAMPLE || !record->task)
		return;
	uint64_t key = pair_key(record->task, (uint32_t)(sampled - sampler->events));
	uint32_t track = (uint32_t)map_number(&sampler->tracks, key);
	if (!track && (track = declare(sampled, record->task)))
		map_set_number(&sampler->tracks, key, track);
	EMIT_RECORD(sampler->host, LANETOP_RECORD_SAMPLE, track, record->time_ns,
		    .value = (double)record->weight, .flags = LANETOP_HAS_CPU,
		    .stack = record->stack, .cpu = record->cpu);
}

/*
 * Removes a rate from the name and applies it: "name@997Hz" is a frequency, "name@1000" a period.
 */
static bool take_rate(char *name, struct lanetop_perf_request *request)
{
	char *at = strchr(name, '@');
	if (!at)
		return true;
	*at = '\0';
	request->flags &= ~LANETOP_PERF_MAY_LOWER_RATE;
	char *unit;
	long long rate = strtoll(at + 1, &unit, 10);
	request->frequency_hz = (uint64_t)rate;
	request->period = *unit ? 0 : (uint64_t)rate;
	return rate > 0 && (!*unit || strcmp(unit, "Hz") == 0);
}

static bool is_cycles(const char *name)
{
	char event[EVENT_NAME_BYTES];
	text_copy_until(event, sizeof(event), name, ":");
	return strcmp(event, "cycles") == 0 || strcmp(event, "cpu-cycles") == 0;
}

static bool is_listed(const struct sampler *sampler, const char *name)
{
	for (size_t i = 0; i < sampler->count; i++)
		if (strcmp(sampler->events[i].name, name) == 0)
			return true;
	return false;
}

/*
 * A ptrace stop can make a system call fail with EINTR, so the user has to ask for this fallback.
 */
static int fall_back_to_ptrace(struct sampler *sampler, const char *refusal, struct error *reason)
{
	const struct lanetop_host *host = sampler->host;
	if (!host->option_number(host, "ptrace"))
		return error_set(reason, -EACCES, "%s, or use --ptrace", refusal);
	sampler->tracer = tracer_new(host, host->option_number(host, "frequency"));
	if (!sampler->tracer)
		return error_set(reason, -EACCES, "%s", refusal);
	host_note(host, LANETOP_ROLE_SAMPLE,
		  "Stacks are sampled with ptrace, less often and without the kernel's "
		  "frames, and timed waits may return EINTR: %s.",
		  refusal);
	return 0;
}

/*
 * If the same event is already open, or the tracer takes its place, this returns 0 and leaves
 * `sampled->event` as 0.
 */
static int open_event(struct sampler *sampler, struct sampled_event *sampled,
		      struct lanetop_perf_request request, struct error *reason)
{
	const struct lanetop_host *host = sampler->host;
	struct lanetop_perf_result result = { .size = sizeof(result) };
	if (!take_rate(sampled->name, &request))
		return error_set(reason, -EDOM,
				 "an event's own rate is written as name@997Hz, or as name@PERIOD");
	if (is_listed(sampler, sampled->name))
		return 0;
	request.event = sampled->name;
	request.user = sampled;
	int err = sampler->perf->open(host, &request, &result);
	if (err == -ENOENT && is_cycles(sampled->name)) {
		host_note(host, LANETOP_ROLE_SAMPLE, "%s, so cpu-clock is sampled in its place.",
			  result.flags & LANETOP_PERF_NOT_PRECISE
				  ? "This CPU cannot sample cycles that precisely, or not with "
				    "those other modifiers"
				  : "This machine has no cycle counter");
		char modes[92];
		text_copy(modes, sizeof(modes), sampled->name + strcspn(sampled->name, ":"));
		snprintf(sampled->name, sizeof(sampled->name), "cpu-clock%s", modes);
		if (is_listed(sampler, sampled->name))
			return 0;
		err = sampler->perf->open(host, &request, &result);
	}
	if (err == -EACCES && sampler->count)
		return error_set(reason, err, "%s: %s", sampled->name, result.message);
	if (err == -EACCES && (strstr(sampled->name, "-clock") || is_cycles(sampled->name)))
		return fall_back_to_ptrace(sampler, result.message, reason);
	if (err)
		return error_set(reason, err, "%s", result.message);
	sampled->is_clock = result.flags & LANETOP_PERF_IS_CLOCK;
	if (result.flags & LANETOP_PERF_KERNEL_DENIED)
		host_note(host, LANETOP_ROLE_SAMPLE, "The kernel's code is not sampled%s: %s.",
			  sampled->is_clock ? ", so its time is [unsampled]" : "", result.message);
	sampled->event = result.event;
	if (sampled->is_clock && !sampler->clock_event && !(result.flags & LANETOP_PERF_NO_COUNT))
		sampler->clock_event = result.event;
	/*
	 * A track without a thread tells the views that the event is sampled, even if it never
	 * fires.
	 */
	declare(sampled, 0);
	return 0;
}

static struct lanetop_perf_request request_for_stacks(const struct lanetop_host *host)
{
	static const uint32_t methods[] = { LANETOP_STACK_DWARF, LANETOP_STACK_FP,
					    LANETOP_STACK_LEAF };
	return (struct lanetop_perf_request){
		.size = sizeof(struct lanetop_perf_request),
		.flags = LANETOP_PERF_MAY_WAIT,
		.stack = methods[host->option_number(host, "call_graph")],
		.stack_bytes = (uint32_t)host->option_number(host, "stack_size")
	};
}

static int open_events(struct sampler *sampler, const char *names)
{
	const struct lanetop_host *host = sampler->host;
	struct lanetop_perf_request request = request_for_stacks(host);
	request.flags |= LANETOP_PERF_VARY_PERIOD | LANETOP_PERF_MAY_MOVE;
	request.stream = LANETOP_STREAM_SAMPLES;
	request.callback = on_record;
	request.frequency_hz = (uint64_t)host->option_number(host, "frequency");
	request.period = (uint64_t)host->option_number(host, "period");
	if (request.frequency_hz == DEFAULT_HZ && !request.period)
		request.flags |= LANETOP_PERF_MAY_LOWER_RATE;
	if (request.stack == LANETOP_STACK_FP)
		host->note(host, LANETOP_ROLE_SAMPLE,
			   "Stacks follow frame pointers, and skip the caller of a function that "
			   "keeps no frame pointer; --call-graph dwarf does not.");

	struct event_list list = { .rest = names };
	struct error refusals[MOST_EVENTS];
	size_t refused = 0;
	int err = -EDOM;
	while (event_list_next(&list) && sampler->count + refused < MOST_EVENTS &&
	       !sampler->tracer) {
		struct sampled_event *sampled = &sampler->events[sampler->count];
		*sampled = (struct sampled_event){ .sampler = sampler };
		text_copy(sampled->name, sizeof(sampled->name), list.name);
		err = open_event(sampler, sampled, request, &refusals[refused]);
		if (err == -EDOM)
			return host_fail(host, err, "%s", refusals[refused].text);
		refused += err != 0;
		sampler->count += sampled->event != 0;
	}
	if (list.is_malformed)
		return host_fail(host, -EDOM, EVENT_LIST_MALFORMED);
	if (!sampler->tracer && (list.name[0] || err == -EDOM))
		return host_fail(host, -EDOM, "name from 1 to %d events, such as cpu-clock",
				 MOST_EVENTS);
	if (!sampler->count && !sampler->tracer)
		return host_fail(host, err, "%s", refusals[0].text);
	for (size_t i = 0; i < refused; i++)
		host_note(host, LANETOP_ROLE_SAMPLE, "An event is not sampled: %s.",
			  refusals[i].text);
	return 0;
}

static void sampler_close(void *state)
{
	struct sampler *sampler = state;
	map_free(&sampler->tracks);
	tracer_free(sampler->tracer);
	fault_sampler_close(&sampler->faults);
	cpu_accounting_close(&sampler->accounting);
	free(sampler);
}

static uint32_t declare_total(const struct sampler *sampler, const char *name, const char *role)
{
	return DECLARE_TRACK(sampler->host, LANETOP_TRACK_TOTAL, name, .role = role, .unit = "ns",
			     .parent = sampler->time_track);
}

static int32_t sampler_open(const struct lanetop_host *host, void **state)
{
	struct sampler *sampler = NEW(struct sampler, .host = host, .faults.host = host);
	if (!sampler)
		return -ENOMEM;
	sampler->perf = host->extension(host, LANETOP_EXTENSION_PERF);
	cpu_accounting_open(&sampler->accounting);
	SCOPED(buffer_free) struct buffer names = { 0 };
	int err = event_list_expand(host, host->option_text(host, "event"), &names);
	if (err || (err = open_events(sampler, buffer_text(&names)))) {
		sampler_close(sampler);
		return err;
	}
	host_watch_tasks(host, on_task, sampler);
	if (sampler->clock_event) {
		sampler->time_track = declare_total(sampler, "CPU time", LANETOP_ROLE_CPU_TIME);
		sampler->stolen_track = declare_total(sampler, "stolen time", LANETOP_ROLE_STOLEN);
		sampler->unseen_track = declare_total(sampler, "unseen time", LANETOP_ROLE_UNSEEN);
	}
	host->set_period(host, sampler->clock_event ? COUNT_PERIOD_NS : 0);
	*state = sampler;
	return 0;
}

/* Few runs have any such time, so the others get no track. */
static void emit_machine_stolen(struct sampler *sampler, int64_t now_ns)
{
	int64_t stolen_ns = sampler->accounting.machine_stolen_ns;
	if (stolen_ns && !sampler->machine_stolen_track) {
		sampler->machine_stolen_track = declare_total(
			sampler, "time stolen from the machine", LANETOP_ROLE_MACHINE_STOLEN);
		emit_counter(sampler->host, sampler->machine_stolen_track, sampler->collected_ns,
			     0);
	}
	if (stolen_ns)
		emit_counter(sampler->host, sampler->machine_stolen_track, now_ns,
			     (double)stolen_ns);
	sampler->collected_ns = now_ns;
}

/*
 * A clock event counts all the time that its threads ran, even where it is not permitted to sample.
 */
static int32_t sampler_collect(void *state, int64_t now_ns)
{
	struct sampler *sampler = state;
	const struct lanetop_host *host = sampler->host;
	uint64_t used_ns;
	int64_t before_ns = clock_thread_cpu_ns();
	int err = sampler->perf->count(host, sampler->clock_event, &used_ns);
	if (err && err != -EAGAIN)
		return err;
	cpu_accounting_read(&sampler->accounting, (int64_t)used_ns, !err);
	int64_t periods = 1 + (clock_thread_cpu_ns() - before_ns) * COUNT_DUTY / COUNT_PERIOD_NS;
	host->set_period(host, MIN(periods, 10) * COUNT_PERIOD_NS);
	if (host->option_number(host, "faults") && !is_listed(sampler, "page-faults"))
		fault_sampler_adjust(&sampler->faults, sampler->accounting.memory, now_ns,
				     request_for_stacks(host));
	emit_counter(host, sampler->time_track, now_ns,
		     (double)used_ns + (double)(sampler->accounting.uncounted_ns -
						sampler->accounting.excess_ns));
	emit_counter(host, sampler->stolen_track, now_ns, (double)sampler->accounting.stolen_ns);
	emit_machine_stolen(sampler, now_ns);
	return emit_counter(host, sampler->unseen_track, now_ns,
			    (double)sampler->accounting.unseen_ns);
}

/*
 * During a pause the processes' CPU clocks keep running while perf's stops, so the comparison
 * restarts.
 */
static void sampler_control(void *state, uint32_t command, int64_t time_ns)
{
	struct sampler *sampler = state;
	(void)time_ns;
	if (command == LANETOP_CONTROL_PAUSE)
		sampler->accounting.is_started = false;
	if (!sampler->tracer)
		return;
	if (command == LANETOP_CONTROL_SUSPEND)
		tracer_suspend(sampler->tracer);
	else if (command == LANETOP_CONTROL_CONTINUE)
		tracer_continue(sampler->tracer);
	else if (command == LANETOP_CONTROL_PAUSE || command == LANETOP_CONTROL_RESUME)
		tracer_run(sampler->tracer, command == LANETOP_CONTROL_RESUME);
}

static const struct lanetop_option options[] = {
	TEXT_OPTION("event", "cpu-clock", "The event to sample on, or several separated by commas"),
	INTEGER_OPTION("frequency", "997", 1, 100000,
		       "Samples per second, for each running thread"),
	INTEGER_OPTION("period", "0", 0, INT64_C(1) << 60,
		       "Events between samples; with 0, the frequency is used"),
	CHOICE_OPTION(
		"call_graph", "dwarf", "dwarf|fp|none",
		"Find callers in a copy of the stack, by frame pointers alone, or not at all"),
	INTEGER_OPTION("stack_size", "0", 0, 65528,
		       "Bytes of stack that a dwarf sample copies; 0 lets lanetop choose"),
	BOOLEAN_OPTION("ptrace", "no", "If perf events are refused, sample by stopping threads"),
	BOOLEAN_OPTION("faults", "yes", "Also sample page faults, while the target's memory grows"),
	{ 0 },
};

DEFINE_PLUGIN("cpu_sampler", "Call stacks, sampled on a clock or any perf event",
	      .options = options, .open = sampler_open, .collect = sampler_collect,
	      .close = sampler_close, .control = sampler_control);
