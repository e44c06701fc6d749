/*
 * The thread_states plugin: what each thread did, and what ran on each CPU. This file chooses the
 * best source that is permitted, and follows the target's threads.
 */

#include "base/period.h"
#include "base/system.h"
#include "common/host.h"
#include "polling.h"
#include "skipping.h"
#include "switches.h"

#define OFF_CPU_STATES (1U << RUNNABLE | 1U << SLEEPING | 1U << BLOCKED)
/* The first polls come at the full rate whatever they cost, so that the first figures come soon. */
#define FAST_POLLS 2

/* In the order of the option `source`. */
enum source {
	SOURCE_TRACEPOINTS,
	SOURCE_SWITCHES,
	SOURCE_PROC
};

static const struct {
	uint32_t estimated;
	const char *limit;
} sources[] = {
	[SOURCE_TRACEPOINTS] = { 0, "" },
	[SOURCE_SWITCHES] = { OFF_CPU_STATES,
			      "Wake-ups are not seen, so the wait for a CPU after a wake-up counts "
			      "as sleep, and blocked time is sampled" },
	[SOURCE_PROC] = { OFF_CPU_STATES | 1U << RUNNING,
			  "Thread states are polled from /proc, so short slices are merged and "
			  "switches are not counted" },
};

struct plugin {
	struct threads threads;
	struct switches *switches; /* NULL if the source is /proc */
	bool is_collecting;
	int64_t polls;
};

static bool follows_records(const struct plugin *plugin)
{
	return plugin->is_collecting && plugin->switches && !plugin->threads.is_skipping;
}

static void add_thread(struct plugin *plugin, const struct lanetop_task_event *event)
{
	struct threads *threads = &plugin->threads;
	bool is_born =
		event->type == LANETOP_TASK_BORN && plugin->is_collecting && plugin->switches;
	if (is_born)
		SUBMIT(threads, BORN, event->task, event->time_ns, .tid = event->tid,
		       .by_tid = event->by_tid);
	else
		SUBMIT(threads, FOUND, event->task, event->time_ns, .tid = event->tid);
	const struct lanetop_thread_slice *slice =
		threads->states->slice(threads->machine, event->task);
	struct thread *thread =
		slice ? map_find_or_allocate(&threads->by_task, event->task, sizeof(*thread))
		      : NULL;
	if (!thread)
		return;
	*thread = (struct thread){ event->task, .slice = slice, .switch_time.task = event->task };
	if (is_born) {
		switch_time_begin(&thread->switch_time);
		thread->lead.time_ns = event->time_ns;
	}
	/* This poll is for the priority, which a tracepoint tells only when the thread stops. */
	if (follows_records(plugin))
		threads_poll(threads, thread, LANETOP_STATUS_STATE);
	else if (is_born)
		polling_start(thread, (struct lanetop_task_status){ .state = RUNNABLE, .cpu = -1 },
			      event->time_ns);
	else if (plugin->is_collecting && event->type == LANETOP_TASK_FOUND)
		polling_update_thread(threads, thread, event->time_ns);
}

static void end_thread(struct plugin *plugin, struct thread *thread, int64_t time_ns)
{
	if (plugin->is_collecting && !follows_records(plugin)) {
		polling_update_thread(&plugin->threads, thread, time_ns);
		time_ns = MAX(thread->polled_ns, thread->slice->start_ns);
	}
	switch_time_emit(&thread->switch_time, plugin->threads.host, time_ns);
	SUBMIT(&plugin->threads, END, thread->task, time_ns);
	map_remove(&plugin->threads.by_task, thread->task);
	free(thread);
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct plugin *plugin = user;
	struct thread *thread = map_pointer(&plugin->threads.by_task, event->task);
	bool ends = event->type == LANETOP_TASK_END;
	if (event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN)
		add_thread(plugin, event);
	/* A thread must be running to exec or to exit. */
	else if ((ends || event->type == LANETOP_TASK_EXEC) && follows_records(plugin))
		SUBMIT(&plugin->threads, SEEN, event->task, event->time_ns, .state = RUNNING,
		       .cpu = event->cpu);
	if (ends && thread)
		end_thread(plugin, thread, event->time_ns);
}

/* Tries each source, from the one that the option names, and tells the user of its limits. */
static enum source open_best_source(struct plugin *plugin)
{
	const struct lanetop_host *host = plugin->threads.host;
	const char *refusal = "thread_states.source asks for this";
	enum source source = (enum source)host->option_number(host, "source");
	char note[1024];
	for (;; source++) {
		/* An attempt overwrites the text of the last refusal, so the note comes first. */
		snprintf(note, sizeof(note), "%s: %s.", sources[source].limit, refusal);
		if (source == SOURCE_PROC ||
		    (plugin->switches = switches_open(&plugin->threads,
						      source == SOURCE_TRACEPOINTS, &refusal)))
			break;
	}
	if (sources[source].estimated)
		host->note(host, LANETOP_ROLE_STATE, note);
	return source;
}

static void states_close(void *state)
{
	struct plugin *plugin = state;
	switches_close(plugin->switches);
	plugin->threads.states->close(plugin->threads.machine);
	map_free_pointers(&plugin->threads.by_task);
	free(plugin);
}

static int32_t states_open(const struct lanetop_host *host, void **state)
{
	struct plugin *plugin = calloc(1, sizeof(*plugin));
	if (!plugin)
		return -ENOMEM;
	struct threads *threads = &plugin->threads;
	int64_t period_ns = period_vary_ns(host->option_number(host, "poll") * MS, MS,
					   (uint64_t)clock_now_ns());
	*threads = (struct threads){ host, host->extension(host, LANETOP_EXTENSION_TASKS),
				     host->extension(host, LANETOP_EXTENSION_THREAD_STATE),
				     .poll_period_ns = period_ns };
	enum source source = open_best_source(plugin);
	threads->machine = threads->states->open(host, sources[source].estimated,
						 (uint32_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1));
	if (!threads->machine) {
		states_close(plugin);
		return -ENOMEM;
	}
	threads->tasks->watch(host, on_task, plugin);
	host->set_period(host, source == SOURCE_TRACEPOINTS ? 0 : threads->poll_period_ns);
	*state = plugin;
	return 0;
}

static int32_t states_collect(void *state, int64_t now_ns)
{
	struct plugin *plugin = state;
	struct threads *threads = &plugin->threads;
	if (threads->is_skipping) {
		skipping_poll(threads, now_ns);
		return 0;
	}
	if (plugin->switches) {
		switches_poll(plugin->switches, now_ns);
		return 0;
	}
	int64_t period_ns = polling_update_all(threads, now_ns);
	threads->host->set_period(
		threads->host, plugin->polls++ < FAST_POLLS ? threads->poll_period_ns : period_ns);
	return 0;
}

static void states_control(void *state, uint32_t command, int64_t time_ns)
{
	struct plugin *plugin = state;
	if (command == LANETOP_CONTROL_RESUME) {
		plugin->is_collecting = true;
		if (plugin->switches)
			switches_resume(plugin->switches, time_ns);
	} else if (command == LANETOP_CONTROL_PAUSE) {
		if (plugin->switches)
			switches_catch_up(plugin->switches, time_ns, true);
		else
			states_collect(plugin, time_ns);
		threads_forget_states(&plugin->threads, time_ns, time_ns);
		plugin->is_collecting = false;
	}
}

static const struct lanetop_option options[] = {
	CHOICE_OPTION("source", "tracepoints", "tracepoints|switches|proc",
		      "The first source to try; if it is refused, the next one is used"),
	INTEGER_OPTION("poll", "20", 1, 1000,
		       "Milliseconds between polls of /proc, where there are no tracepoints"),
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
