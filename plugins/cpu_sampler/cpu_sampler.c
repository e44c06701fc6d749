/* Samples the target's call stacks on a clock, or on any perf event. */
#include <errno.h>
#include <lanetop/perf.h>
#include <lanetop/tasks.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clocks.h"
#include "common/event_list.h"
#include "cpu_accounting.h"
#include "tracer.h"

#define MOST_EVENTS 8
#define REASON_BYTES 1024
#define COUNT_PERIOD_NS 100000000
/* Reading the CPU time takes a system call for each attached thread and CPU. */
#define COUNT_DUTY 200

struct sampled_event {
	struct sampler *sampler;
	char name[EVENT_NAME_BYTES];
	bool is_clock;
	uint32_t event;
};

struct thread {
	struct thread *next, **link;
	uint32_t tracks[MOST_EVENTS];
};

struct sampler {
	const struct lanetop_host *host;
	const struct lanetop_perf *perf;
	const struct lanetop_tasks *tasks;
	struct sampled_event events[MOST_EVENTS];
	size_t count;
	uint32_t clock_event, time_track, stolen_track, unseen_track;
	struct cpu_accounting accounting;
	struct tracer *tracer; /* in place of the events */
	struct thread *threads;
};

static struct thread *thread_for(struct sampler *sampler, uint32_t task)
{
	struct thread *thread = sampler->tasks->data(sampler->host, task);
	if (thread)
		return thread;
	thread = calloc(1, sizeof(*thread));
	if (!thread || sampler->tasks->set_data(sampler->host, task, thread) != 0) {
		free(thread);
		return NULL;
	}
	thread->link = &sampler->threads;
	thread->next = sampler->threads;
	if (thread->next)
		thread->next->link = &thread->next;
	sampler->threads = thread;
	return thread;
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct sampler *sampler = user;
	if (sampler->tracer)
		tracer_on_task(sampler->tracer, event);
	else if (sampler->clock_event)
		cpu_accounting_on_task(&sampler->accounting, event);
	struct thread *thread = event->type == LANETOP_TASK_END
					? sampler->tasks->data(sampler->host, event->task)
					: NULL;
	if (!thread)
		return;
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	free(thread);
}

static uint32_t declare(const struct sampled_event *sampled, uint32_t task)
{
	const struct lanetop_host *host = sampled->sampler->host;
	return host->track(host,
			   &(struct lanetop_track){ .size = sizeof(struct lanetop_track),
						    .kind = LANETOP_TRACK_SAMPLES,
						    .name = sampled->name,
						    .role = LANETOP_ROLE_SAMPLE,
						    .unit = sampled->is_clock ? "ns" : "events",
						    .task = task });
}

static void on_record(void *user, const struct lanetop_perf_record *record)
{
	const struct sampled_event *sampled = user;
	struct sampler *sampler = sampled->sampler;
	struct thread *thread =
		record->type == LANETOP_PERF_SAMPLE ? thread_for(sampler, record->task) : NULL;
	if (!thread)
		return;
	uint32_t *track = &thread->tracks[sampled - sampler->events];
	if (!*track)
		*track = declare(sampled, record->task);
	struct lanetop_record sample = { .size = sizeof(sample),
					 .type = LANETOP_RECORD_SAMPLE,
					 .time_ns = record->time_ns,
					 .value = (double)record->weight,
					 .track = *track,
					 .flags = LANETOP_HAS_CPU,
					 .stack = record->stack,
					 .cpu = record->cpu };
	sampler->host->emit(sampler->host, &sample, 1);
}

/* "name@997Hz" has a frequency of its own, and "name@1000" a period. */
static bool take_rate(char *name, struct lanetop_perf_request *request)
{
	char *at = strchr(name, '@');
	if (!at)
		return true;
	*at = '\0';
	char *unit;
	long long rate = strtoll(at + 1, &unit, 10);
	request->frequency_hz = (uint64_t)rate;
	request->period = *unit ? 0 : (uint64_t)rate;
	return rate > 0 && (!*unit || strcmp(unit, "Hz") == 0);
}

static bool is_cycles(const char *name)
{
	size_t length = strcspn(name, ":");
	return (length == strlen("cycles") && strncmp(name, "cycles", length) == 0) ||
	       (length == strlen("cpu-cycles") && strncmp(name, "cpu-cycles", length) == 0);
}

static bool is_time(const char *name)
{
	return strstr(name, "-clock") || is_cycles(name);
}

static bool is_listed(const struct sampler *sampler, const char *name)
{
	for (size_t i = 0; i < sampler->count; i++)
		if (strcmp(sampler->events[i].name, name) == 0)
			return true;
	return false;
}

/* A stop can make a system call fail with EINTR, so the user must ask for it. */
static int fall_back(struct sampler *sampler, const char *refusal, char *reason)
{
	const struct lanetop_host *host = sampler->host;
	char text[1024];
	if (!host->option_number(host, "ptrace")) {
		snprintf(reason, REASON_BYTES, "%s, or use --ptrace", refusal);
		return -EACCES;
	}
	sampler->tracer = tracer_new(host, host->option_number(host, "frequency"));
	snprintf(text, sizeof(text),
		 "Stacks are sampled with ptrace, less often and without the kernel's frames, and "
		 "timed waits may return EINTR: %s.",
		 refusal);
	if (sampler->tracer)
		host->note(host, LANETOP_ROLE_SAMPLE, text);
	return sampler->tracer ? 0 : -EACCES;
}

/* One that is open already is left without an id. */
static int open_event(struct sampler *sampler, struct sampled_event *sampled,
		      struct lanetop_perf_request request, char *reason)
{
	const struct lanetop_host *host = sampler->host;
	struct lanetop_perf_result result = { .size = sizeof(result) };
	char text[1024];
	if (!take_rate(sampled->name, &request)) {
		snprintf(reason, REASON_BYTES,
			 "an event's own rate is written as name@997Hz, or as name@PERIOD");
		return -EDOM;
	}
	if (is_listed(sampler, sampled->name))
		return 0;
	request.event = sampled->name;
	request.user = sampled;
	int err = sampler->perf->open(host, &request, &result);
	if (err == -ENOENT && is_cycles(sampled->name)) {
		host->note(
			host, LANETOP_ROLE_SAMPLE,
			"This machine has no cycle counter, so cpu-clock is sampled in its place.");
		snprintf(text, sizeof(text), "cpu-clock%s",
			 sampled->name + strcspn(sampled->name, ":"));
		snprintf(sampled->name, sizeof(sampled->name), "%.100s", text);
		if (is_listed(sampler, sampled->name))
			return 0;
		err = sampler->perf->open(host, &request, &result);
	}
	if (err) {
		snprintf(reason, REASON_BYTES, "%s%s%s",
			 sampler->count && err == -EACCES ? sampled->name : "",
			 sampler->count && err == -EACCES ? ": " : "", result.message);
		return err == -EACCES && !sampler->count && is_time(sampled->name)
			       ? fall_back(sampler, result.message, reason)
			       : err;
	}
	if (result.flags & LANETOP_PERF_KERNEL_DENIED) {
		snprintf(text, sizeof(text), "The kernel's code is not sampled%s: %s.",
			 result.flags & LANETOP_PERF_IS_CLOCK ? ", so its time is [unsampled]" : "",
			 result.message);
		host->note(host, LANETOP_ROLE_SAMPLE, text);
	}
	sampled->event = result.event;
	sampled->is_clock = result.flags & LANETOP_PERF_IS_CLOCK;
	if (sampled->is_clock && !sampler->clock_event && !(result.flags & LANETOP_PERF_NO_COUNT))
		sampler->clock_event = result.event;
	/* A track with no thread says that the event is sampled, even if it never fires. */
	declare(sampled, 0);
	return 0;
}

static int open_events(struct sampler *sampler)
{
	static const uint32_t methods[] = { LANETOP_STACK_DWARF, LANETOP_STACK_FP,
					    LANETOP_STACK_LEAF };
	const struct lanetop_host *host = sampler->host;
	struct lanetop_perf_request request = {
		.size = sizeof(request),
		.stream = LANETOP_STREAM_SAMPLES,
		.callback = on_record,
		.frequency_hz = (uint64_t)host->option_number(host, "frequency"),
		.period = (uint64_t)host->option_number(host, "period"),
		.stack = methods[host->option_number(host, "call_graph")],
		.stack_bytes = (uint32_t)host->option_number(host, "stack_size")
	};
	if (request.stack == LANETOP_STACK_FP)
		host->note(host, LANETOP_ROLE_SAMPLE,
			   "Stacks follow frame pointers, and skip the caller of a function that "
			   "keeps none; --call-graph dwarf does not.");

	struct event_list list = { .rest = host->option_text(host, "event") };
	char refusals[MOST_EVENTS][REASON_BYTES];
	size_t refused = 0;
	int err = -EDOM;
	while (event_list_next(&list) && sampler->count + refused < MOST_EVENTS &&
	       !sampler->tracer) {
		struct sampled_event *sampled = &sampler->events[sampler->count];
		*sampled = (struct sampled_event){ .sampler = sampler };
		snprintf(sampled->name, sizeof(sampled->name), "%s", list.name);
		err = open_event(sampler, sampled, request, refusals[refused]);
		if (err == -EDOM) {
			host->explain(host, refusals[refused]);
			return err;
		}
		refused += err != 0;
		sampler->count += sampled->event != 0;
	}
	if (list.is_malformed || (!sampler->tracer && (list.name[0] || err == -EDOM))) {
		host->explain(host, list.is_malformed
					    ? EVENT_LIST_MALFORMED
					    : "name from 1 to 8 events, such as cpu-clock");
		return -EDOM;
	}
	if (!sampler->count && !sampler->tracer) {
		host->explain(host, refusals[0]);
		return err;
	}
	for (size_t i = 0; i < refused; i++) {
		char text[2 * REASON_BYTES];
		snprintf(text, sizeof(text), "An event is not sampled: %.1000s.", refusals[i]);
		host->note(host, LANETOP_ROLE_SAMPLE, text);
	}
	return 0;
}

static void sampler_close(void *state)
{
	struct sampler *sampler = state;
	for (struct thread *thread = sampler->threads, *next; thread; thread = next) {
		next = thread->next;
		free(thread);
	}
	tracer_free(sampler->tracer);
	cpu_accounting_close(&sampler->accounting);
	free(sampler);
}

static uint32_t declare_total(const struct sampler *sampler, const char *name, const char *role)
{
	return sampler->host->track(sampler->host,
				    &(struct lanetop_track){ .size = sizeof(struct lanetop_track),
							     .kind = LANETOP_TRACK_TOTAL,
							     .name = name,
							     .role = role,
							     .unit = "ns",
							     .parent = sampler->time_track });
}

static int32_t sampler_open(const struct lanetop_host *host, void **state)
{
	struct sampler *sampler = calloc(1, sizeof(*sampler));
	if (!sampler)
		return -ENOMEM;
	sampler->host = host;
	sampler->perf = host->extension(host, LANETOP_EXTENSION_PERF);
	sampler->tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	cpu_accounting_open(&sampler->accounting);
	int err = open_events(sampler);
	if (err) {
		sampler_close(sampler);
		return err;
	}
	sampler->tasks->watch(host, on_task, sampler);
	if (sampler->clock_event) {
		sampler->time_track = declare_total(sampler, "CPU time", LANETOP_ROLE_CPU_TIME);
		sampler->stolen_track = declare_total(sampler, "stolen time", LANETOP_ROLE_STOLEN);
		sampler->unseen_track = declare_total(sampler, "unseen time", LANETOP_ROLE_UNSEEN);
	}
	host->set_period(host, sampler->clock_event ? COUNT_PERIOD_NS : 0);
	*state = sampler;
	return 0;
}

/* A clock event counts all the time that its threads ran, also what it may not sample. */
static int32_t sampler_collect(void *state, int64_t now_ns)
{
	struct sampler *sampler = state;
	const struct lanetop_host *host = sampler->host;
	uint64_t used_ns;
	int64_t before_ns = own_cpu_ns();
	int err = sampler->perf->count(host, sampler->clock_event, &used_ns);
	if (err)
		return err;
	cpu_accounting_read(&sampler->accounting, (int64_t)used_ns);
	struct lanetop_record totals[] = {
		{ .track = sampler->time_track, .value = (double)used_ns },
		{ .track = sampler->stolen_track, .value = (double)sampler->accounting.stolen_ns },
		{ .track = sampler->unseen_track, .value = (double)sampler->accounting.unseen_ns }
	};
	for (size_t i = 0; i < sizeof(totals) / sizeof(totals[0]); i++)
		totals[i] =
			(struct lanetop_record){ sizeof(totals[i]), LANETOP_RECORD_COUNTER, now_ns,
						 totals[i].value, .track = totals[i].track };
	int64_t periods = 1 + (own_cpu_ns() - before_ns) * COUNT_DUTY / COUNT_PERIOD_NS;
	host->set_period(host, (periods < 10 ? periods : 10) * COUNT_PERIOD_NS);
	return host->emit(host, totals, sizeof(totals) / sizeof(totals[0]));
}

/* The processes' clocks run on during a pause, and perf's does not. */
static void sampler_control(void *state, uint32_t command, int64_t time_ns)
{
	struct sampler *sampler = state;
	(void)time_ns;
	if (command == LANETOP_CONTROL_PAUSE)
		sampler->accounting.started = false;
	if (sampler->tracer &&
	    (command == LANETOP_CONTROL_PAUSE || command == LANETOP_CONTROL_RESUME))
		tracer_run(sampler->tracer, command == LANETOP_CONTROL_RESUME);
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_TEXT, "event", "cpu-clock",
	  "What to sample on; several are separated by commas", 0, 0, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "frequency", "997",
	  "Samples a second, for each running thread", 1, 100000, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "period", "0",
	  "Events between samples; 0 goes by the frequency", 0, INT64_C(1) << 60, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_CHOICE, "call_graph", "dwarf",
	  "How callers are found: unwind tables, frame pointers, or not", 0, 0, "dwarf|fp|none" },
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "stack_size", "0",
	  "Bytes of stack that a dwarf sample copies; 0 lets lanetop choose", 0, 65528, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_BOOLEAN, "ptrace", "no",
	  "Where perf events are refused, sample by stopping threads", 0, 0, NULL },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "cpu_sampler",
	.description = "Call stacks, sampled on a clock or any perf event",
	.options = options,
	.open = sampler_open,
	.collect = sampler_collect,
	.close = sampler_close,
	.control = sampler_control,
};
