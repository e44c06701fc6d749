/* What each thread did, and what ran on each CPU, from the best source that is permitted. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "states.h"

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct states *states = user;
	bool begins = event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN;
	struct thread *thread = begins ? slices_add_thread(states, event)
				       : states->tasks->data(states->host, event->task);
	if (!thread)
		return;
	if (states->collecting && states->method == BY_POLLING)
		polling_on_task(states, thread, event);
	else if (states->collecting)
		switches_on_task(states, thread, event);
	if (event->type == LANETOP_TASK_END)
		slices_remove_thread(states, thread);
}

static void choose_method(struct states *states)
{
	static const struct {
		uint32_t estimated;
		const char *limit;
	} methods[] = {
		[BY_SWITCHES] = { 1U << RUNNABLE | 1U << SLEEPING | 1U << BLOCKED,
				  "Wake-ups are not seen, so a wait for a CPU after one counts as "
				  "sleep, and blocked time is sampled" },
		[BY_POLLING] = { 1U << RUNNING | 1U << RUNNABLE | 1U << SLEEPING | 1U << BLOCKED,
				 "Thread states are polled from /proc, so short slices are merged "
				 "and switches are not counted" },
	};
	const struct lanetop_host *host = states->host;
	char note[1024];
	const char *refusal = "thread_states.source asks for this";
	states->method = (enum method)host->option_number(host, "source");
	for (;; states->method++) {
		snprintf(note, sizeof(note), "%s: %s.",
			 states->method == BY_TRACEPOINTS ? "" : methods[states->method].limit,
			 refusal);
		if (states->method == BY_POLLING ||
		    switches_open(states, states->method == BY_TRACEPOINTS, &refusal) == 0)
			break;
	}
	states->estimated = methods[states->method].estimated;
	if (states->estimated)
		host->note(host, LANETOP_ROLE_STATE, note);
}

static void states_close(void *state)
{
	struct states *states = state;
	while (states->count)
		slices_remove_thread(states, states->threads[0]);
	free(states->threads);
	free(states->cpus);
	free(states);
}

static int32_t states_open(const struct lanetop_host *host, void **state)
{
	struct states *states = calloc(1, sizeof(*states));
	if (!states)
		return -ENOMEM;
	states->host = host;
	states->tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	states->perf = host->extension(host, LANETOP_EXTENSION_PERF);
	states->poll_ns = host->option_number(host, "poll") * MS;
	choose_method(states);
	int err = slices_open(states);
	if (err) {
		states_close(states);
		return err;
	}
	states->tasks->watch(host, on_task, states);
	host->set_period(host, states->method == BY_TRACEPOINTS ? 0 : states->poll_ns);
	*state = states;
	return 0;
}

static int32_t states_collect(void *state, int64_t now_ns)
{
	struct states *states = state;
	if (states->method == BY_POLLING)
		polling_collect(states, now_ns);
	else
		sightings_take(states, now_ns);
	return 0;
}

static void states_control(void *state, uint32_t command, int64_t time_ns)
{
	struct states *states = state;
	if (command == LANETOP_CONTROL_RESUME) {
		states->collecting = true;
		if (states->method != BY_POLLING)
			switches_restart(states, time_ns);
	} else if (command == LANETOP_CONTROL_PAUSE) {
		if (states->method != BY_POLLING)
			switches_settle(states, time_ns, true);
		else
			polling_collect(states, time_ns);
		for (size_t i = 0; i < states->count; i++) {
			slices_enter(states, states->threads[i],
				     (struct slice){ UNKNOWN, -1, .start_ns = time_ns });
			states->threads[i]->seen_ns = 0;
		}
		states->collecting = false;
	}
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_CHOICE, "source", "tracepoints",
	  "The best source to try; a later one is used where it is refused", 0, 0,
	  "tracepoints|switches|proc" },
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "poll", "20",
	  "Milliseconds between looks at /proc, without tracepoints", 1, 1000, NULL },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "thread_states",
	.description = "Running, runnable, sleeping and blocked slices, and a lane for each CPU",
	.options = options,
	.open = states_open,
	.collect = states_collect,
	.close = states_close,
	.control = states_control,
};
