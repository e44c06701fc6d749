/* Runs the pollers' threads, and passes the rounds that they read to the host's thread. */
#include "common/poller.h"

#include "base/period.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"

#define HUNG_NS SECOND
#define LONGEST_WAIT_NS (30 * MS) /* how long the host waits for a round that it needs at once */
#define MOST_QUEUED_ROUNDS 2000
#define MOST_NOTES 16
#define MOST_PROCESSES 4096
#define DUTY 200 /* a budgeted source may use 1/200 of a CPU */
#define COLLECT_PERIOD_NS (100 * MS)

typedef VEC(struct round) round_list;

struct poller {
	struct poll_source source;
	int64_t period_ns; /* near the source's period, but in step with no program */
	pthread_t thread;
	bool is_started, is_hung;
	struct counter_series counters;
	char sysfs[PATH_MAX], procfs[PATH_MAX];

	/* Only the poller's own thread uses these members, and the source's state. */
	process_list processes;
	struct map shown_notes;
	bool was_whole; /* The last round was read in time, and was queued. */

	/* The lock guards the members below it. It is never held while the source is read. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	process_list latest_processes;
	round_list queue;
	int64_t due_ns;           /* INT64_MAX while collection is paused */
	int64_t reading_since_ns; /* 0 between rounds */
	int64_t read_ns;          /* the start of the last finished round */
	bool quit;
	bool is_abandoned; /* the plugin has closed, so the thread must free the poller */

	max_align_t state[];
};

struct pollers {
	const struct lanetop_host *host;
	int64_t period_ns;
	uint64_t seed; /* With one seed, equal periods are still equal after they are varied. */
	VEC(struct poller *) all;
	process_list processes;
	struct map known_names;
	bool is_collecting;
	max_align_t own[];
};

static void copy_processes(process_list *to, const process_list *from)
{
	to->count = 0;
	(void)VEC_APPEND(to, from->items, from->count);
}

static void free_rounds(round_list *rounds)
{
	VEC_EACH(round, rounds)
		round_free(round);
	VEC_FREE(rounds);
}

static void free_poller(struct poller *poller)
{
	if (poller->source.close)
		poller->source.close(poller->state);
	free_rounds(&poller->queue);
	VEC_FREE(&poller->processes);
	VEC_FREE(&poller->latest_processes);
	map_free(&poller->shown_notes);
	free(poller);
}

/* The caller holds the lock. This function releases the lock while it reads the source. */
static void read_round(struct poller *poller)
{
	int64_t period_ns = poller->period_ns;
	int64_t start_ns = poller->reading_since_ns = clock_now_ns();
	bool follows_on = poller->due_ns && poller->was_whole;
	/* Rounds are due at multiples of the period, so that the pollers wake up together. */
	poller->due_ns = ((start_ns + period_ns / 2) / period_ns + 1) * period_ns;
	copy_processes(&poller->processes, &poller->latest_processes);
	struct round round = { start_ns,       poller->sysfs,
			       poller->procfs, &poller->processes,
			       follows_on,     .shown_notes = &poller->shown_notes };
	bool has_room = poller->queue.count < MOST_QUEUED_ROUNDS;
	pthread_mutex_unlock(&poller->lock);
	int64_t before_ns = poller->source.is_budgeted ? clock_thread_cpu_ns() : 0;
	if (has_room)
		poller->source.read(&round, poller->state);
	int64_t cost_ns = poller->source.is_budgeted ? clock_thread_cpu_ns() - before_ns : 0;
	pthread_mutex_lock(&poller->lock);
	if (poller->due_ns && poller->due_ns != INT64_MAX)
		poller->due_ns += MIN(cost_ns * DUTY, 5 * SECOND) / period_ns * period_ns;
	/* If the round took very long, it is not known to which time its readings belong. */
	poller->was_whole = has_room && clock_now_ns() - start_ns < HUNG_NS;
	if (!poller->was_whole)
		round_free(&round);
	if (!has_room || !VEC_PUSH(&poller->queue, round))
		round_free(&round);
	poller->reading_since_ns = 0;
	poller->read_ns = start_ns;
	pthread_cond_broadcast(&poller->changed);
}

static void *run(void *argument)
{
	struct poller *poller = argument;
	pthread_mutex_lock(&poller->lock);
	while (!poller->quit)
		if (clock_now_ns() < poller->due_ns)
			thread_wait_until(&poller->changed, &poller->lock, poller->due_ns);
		else
			read_round(poller);
	bool is_abandoned = poller->is_abandoned;
	pthread_mutex_unlock(&poller->lock);
	if (is_abandoned)
		free_poller(poller);
	return NULL;
}

/* Applies an event to the list of processes. Returns whether the list has changed. */
static bool update_processes(process_list *processes, const struct lanetop_task_event *event)
{
	size_t at = 0;
	while (at < processes->count && processes->items[at].id != event->process)
		at++;
	if (at == processes->count)
		return task_event_begins(event) && at < MOST_PROCESSES &&
		       VEC_PUSH(processes, (struct polled_process){ event->process, event->pid });
	if (event->type == LANETOP_TASK_END)
		VEC_REMOVE(processes, at, 1);
	return event->type == LANETOP_TASK_END;
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct pollers *pollers = user;
	if (event->tid != event->pid || !update_processes(&pollers->processes, event))
		return;
	VEC_EACH(each, &pollers->all) {
		struct poller *poller = *each;
		if (event->type == LANETOP_TASK_END)
			counter_series_end_task(&poller->counters, event->process);
		pthread_mutex_lock(&poller->lock);
		/*
		 * The first round comes before a launched command is known, so start another now.
		 */
		if (!poller->latest_processes.count && poller->due_ns != INT64_MAX &&
		    poller->source.period_ns < SECOND) {
			poller->due_ns = 0;
			pthread_cond_broadcast(&poller->changed);
		}
		copy_processes(&poller->latest_processes, &pollers->processes);
		pthread_mutex_unlock(&poller->lock);
	}
}

static int check_folder(const struct lanetop_host *host, const char *option)
{
	const char *folder = host->option_text(host, option);
	if (access(folder, F_OK) == 0 || errno != ENOENT)
		return 0;
	return host_fail(host, -ENOENT, "the %s folder %s does not exist; check its path", option,
			 folder);
}

int pollers_open(const struct lanetop_host *host, size_t own_bytes, struct pollers **out)
{
	if (check_folder(host, "sysfs") || check_folder(host, "procfs"))
		return -ENOENT;
	struct pollers *pollers = *out = calloc(1, sizeof(*pollers) + own_bytes);
	if (!pollers)
		return -ENOMEM;
	pollers->host = host;
	pollers->period_ns = host->option_number(host, "poll") * MS;
	pollers->seed = (uint64_t)clock_now_ns();
	host_watch_tasks(host, on_task, pollers);
	host->set_period(host, 0);
	return 0;
}

void *pollers_own_state(struct pollers *pollers)
{
	return pollers->own;
}

static void request_round(struct poller *poller)
{
	if (!poller->is_started)
		poller->is_started = !thread_start(&poller->thread, "lanetop-poll", run, poller);
	pthread_mutex_lock(&poller->lock);
	poller->due_ns = 0;
	pthread_cond_broadcast(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
}

bool pollers_add(struct pollers *pollers, const struct poll_source *source, const void *initial,
		 size_t initial_bytes)
{
	const struct lanetop_host *host = pollers->host;
	struct poller *poller = calloc(1, sizeof(*poller) + source->state_bytes);
	if (!poller || !VEC_PUSH(&pollers->all, poller)) {
		free(poller);
		return false;
	}
	if (initial)
		memcpy(poller->state, initial, MIN(initial_bytes, source->state_bytes));
	poller->source = *source;
	poller->source.period_ns = MAX(source->period_ns, pollers->period_ns);
	poller->period_ns = period_vary_ns(poller->source.period_ns, 0, pollers->seed);
	poller->counters.host = host;
	/* The counters of a slower source have its period in their names. */
	if (source->period_ns > pollers->period_ns)
		snprintf(poller->counters.suffix, sizeof(poller->counters.suffix), " (%.12s)",
			 format_exact_duration(source->period_ns).text);
	text_copy(poller->sysfs, sizeof(poller->sysfs), host->option_text(host, "sysfs"));
	text_copy(poller->procfs, sizeof(poller->procfs), host->option_text(host, "procfs"));
	poller->due_ns = INT64_MAX;
	pthread_mutex_init(&poller->lock, NULL);
	pthread_cond_init(&poller->changed, NULL);
	host->set_period(host, MAX(pollers->period_ns, COLLECT_PERIOD_NS));
	copy_processes(&poller->latest_processes, &pollers->processes);
	if (pollers->is_collecting)
		request_round(poller);
	return true;
}

bool pollers_is_new(struct pollers *pollers, const char *name)
{
	return !map_find(&pollers->known_names, hash_text(0, name)) &&
	       map_insert(&pollers->known_names, hash_text(0, name));
}

size_t pollers_count(const struct pollers *pollers)
{
	return pollers->all.count;
}

static void emit_rounds(struct poller *poller, int64_t until_ns)
{
	pthread_mutex_lock(&poller->lock);
	round_list rounds = poller->queue;
	int64_t since_ns = poller->reading_since_ns;
	poller->queue = (round_list){ 0 };
	pthread_mutex_unlock(&poller->lock);
	VEC_EACH(round, &rounds) {
		round->time_ns = MIN(round->time_ns, until_ns);
		counter_series_emit(&poller->counters, round);
	}
	free_rounds(&rounds);
	bool is_hung = since_ns && clock_now_ns() - since_ns > HUNG_NS;
	if (is_hung && !poller->is_hung) {
		host_note(poller->counters.host, LANETOP_ROLE_COUNTERS,
			  "Reading %s took over a second, which is left as a gap; if the gap does "
			  "not end, the driver hangs.",
			  poller->source.name);
		counter_series_emit(&poller->counters, &(struct round){ .time_ns = since_ns });
	}
	poller->is_hung = is_hung;
}

int32_t pollers_collect(void *state, int64_t time_ns)
{
	struct pollers *pollers = state;
	VEC_EACH(poller, &pollers->all)
		emit_rounds(*poller, time_ns);
	return 0;
}

/* Waits briefly for the requested round, unless the source is a slow one or hangs. */
static void await_round(struct poller *poller, int64_t requested_ns, bool then_pause)
{
	pthread_mutex_lock(&poller->lock);
	while (!poller->counters.suffix[0] && !poller->is_hung && poller->read_ns < requested_ns &&
	       thread_wait_until(&poller->changed, &poller->lock, requested_ns + LONGEST_WAIT_NS))
		;
	if (then_pause)
		poller->due_ns = INT64_MAX;
	pthread_mutex_unlock(&poller->lock);
}

/* Totals are read when collection starts and stops. Otherwise a short program would be missed. */
void pollers_control(void *state, uint32_t command, int64_t time_ns)
{
	struct pollers *pollers = state;
	if (command != LANETOP_CONTROL_RESUME && command != LANETOP_CONTROL_PAUSE)
		return;
	pollers->is_collecting = command == LANETOP_CONTROL_RESUME;
	int64_t requested_ns = clock_now_ns();
	VEC_EACH(poller, &pollers->all)
		request_round(*poller);
	VEC_EACH(poller, &pollers->all)
		await_round(*poller, requested_ns, command == LANETOP_CONTROL_PAUSE);
	VEC_EACH(poller, &pollers->all) {
		emit_rounds(*poller, time_ns);
		if (command == LANETOP_CONTROL_PAUSE)
			counter_series_emit(&(*poller)->counters,
					    &(struct round){ .time_ns = time_ns });
	}
}

/* A thread that is stuck in a driver cannot be joined. It frees the poller if it ever returns. */
static void close_poller(struct poller *poller)
{
	counter_series_emit(&poller->counters, &(struct round){ .time_ns = clock_now_ns() });
	pthread_mutex_lock(&poller->lock);
	int64_t until_ns = clock_now_ns() + 10 * LONGEST_WAIT_NS;
	while (poller->reading_since_ns && !poller->is_hung &&
	       thread_wait_until(&poller->changed, &poller->lock, until_ns))
		;
	bool is_abandoned = poller->is_abandoned = poller->reading_since_ns != 0;
	pthread_t thread = poller->thread;
	poller->quit = true;
	pthread_cond_broadcast(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
	if (is_abandoned) {
		pthread_detach(thread);
		return;
	}
	if (poller->is_started)
		pthread_join(thread, NULL);
	free_poller(poller);
}

void pollers_close(void *state)
{
	struct pollers *pollers = state;
	VEC_EACH(poller, &pollers->all)
		close_poller(*poller);
	VEC_FREE(&pollers->all);
	map_free(&pollers->known_names);
	VEC_FREE(&pollers->processes);
	free(pollers);
}

void round_put(struct round *round, struct counter counter, double value, const char *name_format,
	       ...)
{
	if (isnan(value) && !counter.is_main)
		return;
	struct reading reading = { counter, .value = value };
	text_copy(reading.group, sizeof(reading.group), counter.group);
	FORMAT_ARGUMENTS(reading.name, name_format);
	(void)VEC_PUSH(&round->readings, reading);
}

void round_note(struct round *round, const char *format, ...)
{
	char text[sizeof(round->note)];
	FORMAT_ARGUMENTS(text, format);
	uint64_t hash = hash_text(0, text);
	if (!round->note[0] && round->shown_notes->count < MOST_NOTES &&
	    !map_find(round->shown_notes, hash) && map_insert(round->shown_notes, hash))
		memcpy(round->note, text, sizeof(text));
}
