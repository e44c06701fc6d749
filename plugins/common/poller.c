#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/counter_series.h"
#include "common/inspect.h"

#define HUNG_NS SECOND
#define PATIENCE_NS (30 * MS) /* for a round that the host is waiting for */
#define MOST_QUEUED_ROUNDS 2000
#define MOST_NOTES 16
#define MOST_PROCESSES 4096
#define DUTY 200 /* a budgeted source takes at most one part in this many of a CPU */
#define COLLECT_PERIOD_NS (100 * MS)

struct processes {
	size_t count;
	struct polled_process list[MOST_PROCESSES];
};

struct poller {
	struct poller *next;
	struct poll_source source;
	void *state;
	pthread_t thread;
	bool started, is_hung;
	struct counter_series counters;
	char sysfs[PATH_MAX], procfs[PATH_MAX];

	/* Its thread's alone. */
	struct round *round;
	struct processes processes;
	uint64_t noted[MOST_NOTES];
	size_t note_count;

	pthread_mutex_t lock; /* over all that follows; never held while reading */
	pthread_cond_t changed;
	struct processes news;
	struct round *queue, **queue_end;
	size_t queued;
	int64_t due_ns, reading_since_ns, read_ns;
	bool quit, abandoned; /* by a plugin that has closed, so the thread frees it */
};

struct pollers {
	const struct lanetop_host *host;
	int64_t period_ns;
	struct poller *first, **end;
	struct processes processes;
	max_align_t own[];
};

static void copy_processes(struct processes *to, const struct processes *from)
{
	to->count = from->count;
	memcpy(to->list, from->list, from->count * sizeof(from->list[0]));
}

static void wait_until(struct poller *poller, int64_t time_ns)
{
	pthread_cond_clockwait(&poller->changed, &poller->lock, CLOCK_MONOTONIC,
			       &(struct timespec){ time_ns / SECOND, time_ns % SECOND });
}

static void free_rounds(struct round *round)
{
	for (struct round *next; round; round = next) {
		next = round->next;
		free(round->readings);
		free(round);
	}
}

static void free_poller(struct poller *poller)
{
	if (poller->source.free)
		poller->source.free(poller->state);
	free_rounds(poller->queue);
	free(poller->state);
	free(poller);
}

static void read_round(struct poller *poller)
{
	int64_t start_ns = poller->reading_since_ns = monotonic_ns();
	/* On a common grid, so that probes share their wake-ups. */
	poller->due_ns =
		((start_ns + poller->source.period_ns / 2) / poller->source.period_ns + 1) *
		poller->source.period_ns;
	copy_processes(&poller->processes, &poller->news);
	poller->round =
		poller->queued < MOST_QUEUED_ROUNDS ? calloc(1, sizeof(*poller->round)) : NULL;
	pthread_mutex_unlock(&poller->lock);
	int64_t before_ns = poller->source.is_budgeted ? own_cpu_ns() : 0;
	if (poller->round) {
		poller->round->time_ns = start_ns;
		poller->source.read(poller, poller->state);
	}
	int64_t cost_ns = poller->source.is_budgeted ? own_cpu_ns() - before_ns : 0;
	pthread_mutex_lock(&poller->lock);
	if (poller->due_ns && poller->due_ns != INT64_MAX)
		poller->due_ns += MIN(cost_ns * DUTY, 5 * SECOND) / poller->source.period_ns *
				  poller->source.period_ns;
	if (poller->round) { /* What came so late belongs to no known time. */
		poller->round->count =
			monotonic_ns() - start_ns < HUNG_NS ? poller->round->count : 0;
		*poller->queue_end = poller->round;
		poller->queue_end = &poller->round->next;
		poller->queued++;
	}
	poller->reading_since_ns = 0;
	poller->read_ns = start_ns;
	pthread_cond_broadcast(&poller->changed);
}

static void *run(void *argument)
{
	struct poller *poller = argument;
	pthread_mutex_lock(&poller->lock);
	while (!poller->quit)
		if (monotonic_ns() < poller->due_ns)
			wait_until(poller, poller->due_ns);
		else
			read_round(poller);
	bool abandoned = poller->abandoned;
	pthread_mutex_unlock(&poller->lock);
	if (abandoned)
		free_poller(poller);
	return NULL;
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct pollers *pollers = user;
	struct processes *processes = &pollers->processes;
	bool begins = event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN;
	size_t at = 0;
	while (at < processes->count && processes->list[at].id != event->process)
		at++;
	if (begins && at == processes->count && at < MOST_PROCESSES && event->tid == event->pid)
		processes->list[processes->count++] =
			(struct polled_process){ event->process, event->pid };
	else if (event->type == LANETOP_TASK_END && at < processes->count &&
		 event->tid == event->pid)
		memmove(&processes->list[at], &processes->list[at + 1],
			(--processes->count - at) * sizeof(processes->list[0]));
	else
		return;
	for (struct poller *poller = pollers->first; poller; poller = poller->next) {
		pthread_mutex_lock(&poller->lock);
		/* A launched command is not known at the first round, and should not wait for the
		 * second. */
		if (!poller->news.count && begins && poller->due_ns != INT64_MAX &&
		    poller->source.period_ns < SECOND) {
			poller->due_ns = 0;
			pthread_cond_broadcast(&poller->changed);
		}
		copy_processes(&poller->news, processes);
		pthread_mutex_unlock(&poller->lock);
	}
}

struct pollers *pollers_new(const struct lanetop_host *host, int64_t period_ns, size_t own_bytes)
{
	struct pollers *pollers = calloc(1, sizeof(*pollers) + own_bytes);
	const struct lanetop_tasks *tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	if (!pollers)
		return NULL;
	pollers->host = host;
	pollers->period_ns = period_ns;
	pollers->end = &pollers->first;
	tasks->watch(host, on_task, pollers);
	host->set_period(host, 0);
	return pollers;
}

void *pollers_own_state(struct pollers *pollers)
{
	return pollers->own;
}

void *pollers_add(struct pollers *pollers, const struct poll_source *source, size_t state_bytes)
{
	const struct lanetop_host *host = pollers->host;
	struct poller *poller = calloc(1, sizeof(*poller));
	if (!poller || !(poller->state = calloc(1, MAX(state_bytes, 1)))) {
		free(poller);
		return NULL;
	}
	poller->source = *source;
	poller->source.period_ns = MAX(source->period_ns, pollers->period_ns);
	poller->counters.host = host;
	if (source->period_ns > pollers->period_ns)
		snprintf(poller->counters.pace, sizeof(poller->counters.pace),
			 source->period_ns % SECOND ? " (%dms)" : " (%ds)",
			 (int)(source->period_ns / (source->period_ns % SECOND ? MS : SECOND)));
	snprintf(poller->sysfs, sizeof(poller->sysfs), "%s", host->option_text(host, "sysfs"));
	snprintf(poller->procfs, sizeof(poller->procfs), "%s", host->option_text(host, "procfs"));
	poller->queue_end = &poller->queue;
	poller->due_ns = INT64_MAX;
	pthread_mutex_init(&poller->lock, NULL);
	pthread_cond_init(&poller->changed, NULL);
	*pollers->end = poller;
	pollers->end = &poller->next;
	host->set_period(host, MAX(pollers->period_ns, COLLECT_PERIOD_NS));
	return poller->state;
}

size_t pollers_count(const struct pollers *pollers)
{
	size_t count = 0;
	for (const struct poller *poller = pollers->first; poller; poller = poller->next)
		count++;
	return count;
}

static void emit_rounds(struct poller *poller, int64_t until_ns)
{
	pthread_mutex_lock(&poller->lock);
	struct round *rounds = poller->queue;
	int64_t since_ns = poller->reading_since_ns;
	poller->queue = NULL;
	poller->queue_end = &poller->queue;
	poller->queued = 0;
	pthread_mutex_unlock(&poller->lock);
	for (struct round *round = rounds; round; round = round->next) {
		round->time_ns = MIN(round->time_ns, until_ns);
		counter_series_emit(&poller->counters, round);
	}
	free_rounds(rounds);
	bool is_hung = since_ns && monotonic_ns() - since_ns > HUNG_NS;
	if (is_hung && !poller->is_hung) {
		struct round gap = { .time_ns = since_ns };
		snprintf(
			gap.note, sizeof(gap.note),
			"Reading %s took over a second, which is left as a gap; if that lasts, its "
			"driver hangs.",
			poller->source.name);
		counter_series_emit(&poller->counters, &gap);
	}
	poller->is_hung = is_hung;
}

int32_t pollers_collect(void *state, int64_t time_ns)
{
	for (struct poller *poller = ((struct pollers *)state)->first; poller;
	     poller = poller->next)
		emit_rounds(poller, time_ns);
	return 0;
}

/* A total must be read at both ends of a run, or what a short program did is missing. */
static void read_at_once(struct pollers *pollers, bool goes_on)
{
	int64_t asked_ns = monotonic_ns();
	for (struct poller *poller = pollers->first; poller; poller = poller->next) {
		poller->started = poller->started ||
				  start_reader(&poller->thread, "lanetop-probe", run, poller) == 0;
		pthread_mutex_lock(&poller->lock);
		poller->due_ns = 0;
		pthread_cond_broadcast(&poller->changed);
		pthread_mutex_unlock(&poller->lock);
	}
	for (struct poller *poller = pollers->first; poller; poller = poller->next) {
		pthread_mutex_lock(&poller->lock);
		while (!poller->counters.pace[0] && !poller->is_hung &&
		       poller->read_ns < asked_ns && monotonic_ns() < asked_ns + PATIENCE_NS)
			wait_until(poller, asked_ns + PATIENCE_NS);
		poller->due_ns = goes_on ? poller->due_ns : INT64_MAX;
		pthread_mutex_unlock(&poller->lock);
	}
}

void pollers_control(void *state, uint32_t command, int64_t time_ns)
{
	struct pollers *pollers = state;
	if (command != LANETOP_CONTROL_RESUME && command != LANETOP_CONTROL_PAUSE)
		return;
	read_at_once(pollers, command == LANETOP_CONTROL_RESUME);
	pollers_collect(pollers, time_ns);
	for (struct poller *poller = pollers->first; poller && command == LANETOP_CONTROL_PAUSE;
	     poller = poller->next)
		counter_series_emit(&poller->counters, &(struct round){ .time_ns = time_ns });
}

void pollers_close(void *state)
{
	struct pollers *pollers = state;
	for (struct poller *poller = pollers->first, *next; poller; poller = next) {
		next = poller->next;
		counter_series_emit(&poller->counters,
				    &(struct round){ .time_ns = monotonic_ns() });
		pthread_mutex_lock(&poller->lock);
		for (int64_t until_ns = monotonic_ns() + 10 * PATIENCE_NS;
		     poller->reading_since_ns && !poller->is_hung && monotonic_ns() < until_ns;)
			wait_until(poller, until_ns);
		bool abandoned = poller->abandoned = poller->reading_since_ns != 0;
		pthread_t thread = poller->thread;
		poller->quit = true;
		pthread_cond_broadcast(&poller->changed);
		pthread_mutex_unlock(&poller->lock);
		if (abandoned) {
			pthread_detach(thread);
			continue;
		}
		if (poller->started)
			pthread_join(thread, NULL);
		free_poller(poller);
	}
	free(pollers);
}

void poller_put(struct poller *poller, struct gauge gauge, double value, const char *name_format,
		...)
{
	struct round *round = poller->round;
	if (isnan(value) && !gauge.is_main)
		return;
	if (round->count == round->capacity) {
		struct reading *more =
			realloc(round->readings, (2 * round->capacity + 16) * sizeof(*more));
		if (!more)
			return;
		round->readings = more;
		round->capacity = 2 * round->capacity + 16;
	}
	struct reading *reading = &round->readings[round->count++];
	*reading = (struct reading){ gauge, .value = value };
	snprintf(reading->group, sizeof(reading->group), "%s", gauge.group);
	va_list arguments;
	va_start(arguments, name_format);
	vsnprintf(reading->name, sizeof(reading->name), name_format, arguments);
	va_end(arguments);
}

void poller_note(struct poller *poller, const char *format, ...)
{
	char text[sizeof(poller->round->note)];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	size_t at = 0;
	while (at < poller->note_count && poller->noted[at] != mix_text(text))
		at++;
	if (at < poller->note_count || at == MOST_NOTES || poller->round->note[0])
		return;
	poller->noted[poller->note_count++] = mix_text(text);
	memcpy(poller->round->note, text, sizeof(text));
}

int64_t poller_now_ns(const struct poller *poller)
{
	return poller->round->time_ns;
}

const struct polled_process *poller_processes(const struct poller *poller, size_t *count)
{
	*count = poller->processes.count;
	return poller->processes.list;
}

const char *poller_sysfs(const struct poller *poller)
{
	return poller->sysfs;
}

const char *poller_procfs(const struct poller *poller)
{
	return poller->procfs;
}
