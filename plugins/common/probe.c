#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/proc.h"
#include "common/readings.h"

#define HUNG_NS SECOND
#define PATIENCE_NS (30 * MS) /* for a round that the host is waiting for */
#define MOST_QUEUED_ROUNDS 2000
#define MOST_NOTES 16
#define MOST_PROCESSES 4096
#define DUTY 200 /* a budgeted source takes at most one part in this many of a CPU */
#define COLLECT_PERIOD_NS (100 * MS)

struct processes {
	size_t count;
	struct probe_process list[MOST_PROCESSES];
};

struct probe {
	struct probe *next;
	struct probe_source source;
	void *state;
	pthread_t thread;
	bool started, is_hung;
	struct ledger ledger;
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

struct probes {
	const struct lanetop_host *host;
	int64_t period_ns;
	struct probe *first, **end;
	struct processes processes;
	max_align_t own[];
};

static void copy_processes(struct processes *to, const struct processes *from)
{
	to->count = from->count;
	memcpy(to->list, from->list, from->count * sizeof(from->list[0]));
}

static void wait_until(struct probe *probe, int64_t time_ns)
{
	pthread_cond_clockwait(&probe->changed, &probe->lock, CLOCK_MONOTONIC,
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

static void free_probe(struct probe *probe)
{
	if (probe->source.free)
		probe->source.free(probe->state);
	free_rounds(probe->queue);
	free(probe->state);
	free(probe);
}

static void read_round(struct probe *probe)
{
	int64_t start_ns = probe->reading_since_ns = monotonic_ns();
	/* On a common grid, so that probes share their wake-ups. */
	probe->due_ns = ((start_ns + probe->source.period_ns / 2) / probe->source.period_ns + 1) *
			probe->source.period_ns;
	copy_processes(&probe->processes, &probe->news);
	probe->round = probe->queued < MOST_QUEUED_ROUNDS ? calloc(1, sizeof(*probe->round)) : NULL;
	pthread_mutex_unlock(&probe->lock);
	int64_t before_ns = probe->source.is_budgeted ? own_cpu_ns() : 0;
	if (probe->round) {
		probe->round->time_ns = start_ns;
		probe->source.read(probe, probe->state);
	}
	int64_t cost_ns = probe->source.is_budgeted ? own_cpu_ns() - before_ns : 0;
	pthread_mutex_lock(&probe->lock);
	if (probe->due_ns && probe->due_ns != INT64_MAX)
		probe->due_ns += MIN(cost_ns * DUTY, 5 * SECOND) / probe->source.period_ns *
				 probe->source.period_ns;
	if (probe->round) { /* What came so late belongs to no known time. */
		probe->round->count = monotonic_ns() - start_ns < HUNG_NS ? probe->round->count : 0;
		*probe->queue_end = probe->round;
		probe->queue_end = &probe->round->next;
		probe->queued++;
	}
	probe->reading_since_ns = 0;
	probe->read_ns = start_ns;
	pthread_cond_broadcast(&probe->changed);
}

static void *run(void *argument)
{
	struct probe *probe = argument;
	pthread_mutex_lock(&probe->lock);
	while (!probe->quit)
		if (monotonic_ns() < probe->due_ns)
			wait_until(probe, probe->due_ns);
		else
			read_round(probe);
	bool abandoned = probe->abandoned;
	pthread_mutex_unlock(&probe->lock);
	if (abandoned)
		free_probe(probe);
	return NULL;
}

static void on_task(void *user, const struct lanetop_task_event *event)
{
	struct probes *probes = user;
	struct processes *processes = &probes->processes;
	bool begins = event->type == LANETOP_TASK_FOUND || event->type == LANETOP_TASK_BORN;
	size_t at = 0;
	while (at < processes->count && processes->list[at].id != event->process)
		at++;
	if (begins && at == processes->count && at < MOST_PROCESSES && event->tid == event->pid)
		processes->list[processes->count++] =
			(struct probe_process){ event->process, event->pid };
	else if (event->type == LANETOP_TASK_END && at < processes->count &&
		 event->tid == event->pid)
		memmove(&processes->list[at], &processes->list[at + 1],
			(--processes->count - at) * sizeof(processes->list[0]));
	else
		return;
	for (struct probe *probe = probes->first; probe; probe = probe->next) {
		pthread_mutex_lock(&probe->lock);
		/* A launched command is not known at the first round, and should not wait for the
		 * second. */
		if (!probe->news.count && begins && probe->due_ns != INT64_MAX &&
		    probe->source.period_ns < SECOND) {
			probe->due_ns = 0;
			pthread_cond_broadcast(&probe->changed);
		}
		copy_processes(&probe->news, processes);
		pthread_mutex_unlock(&probe->lock);
	}
}

struct probes *probes_new(const struct lanetop_host *host, int64_t period_ns, size_t own_bytes)
{
	struct probes *probes = calloc(1, sizeof(*probes) + own_bytes);
	const struct lanetop_tasks *tasks = host->extension(host, LANETOP_EXTENSION_TASKS);
	if (!probes)
		return NULL;
	probes->host = host;
	probes->period_ns = period_ns;
	probes->end = &probes->first;
	tasks->watch(host, on_task, probes);
	host->set_period(host, 0);
	return probes;
}

void *probes_own_state(struct probes *probes)
{
	return probes->own;
}

void *probes_add(struct probes *probes, const struct probe_source *source, size_t state_bytes)
{
	const struct lanetop_host *host = probes->host;
	struct probe *probe = calloc(1, sizeof(*probe));
	if (!probe || !(probe->state = calloc(1, MAX(state_bytes, 1)))) {
		free(probe);
		return NULL;
	}
	probe->source = *source;
	probe->source.period_ns = MAX(source->period_ns, probes->period_ns);
	probe->ledger.host = host;
	if (source->period_ns > probes->period_ns)
		snprintf(probe->ledger.pace, sizeof(probe->ledger.pace),
			 source->period_ns % SECOND ? " (%dms)" : " (%ds)",
			 (int)(source->period_ns / (source->period_ns % SECOND ? MS : SECOND)));
	snprintf(probe->sysfs, sizeof(probe->sysfs), "%s", host->option_text(host, "sysfs"));
	snprintf(probe->procfs, sizeof(probe->procfs), "%s", host->option_text(host, "procfs"));
	probe->queue_end = &probe->queue;
	probe->due_ns = INT64_MAX;
	pthread_mutex_init(&probe->lock, NULL);
	pthread_cond_init(&probe->changed, NULL);
	*probes->end = probe;
	probes->end = &probe->next;
	host->set_period(host, MAX(probes->period_ns, COLLECT_PERIOD_NS));
	return probe->state;
}

size_t probes_count(const struct probes *probes)
{
	size_t count = 0;
	for (const struct probe *probe = probes->first; probe; probe = probe->next)
		count++;
	return count;
}

static void emit_rounds(struct probe *probe, int64_t until_ns)
{
	pthread_mutex_lock(&probe->lock);
	struct round *rounds = probe->queue;
	int64_t since_ns = probe->reading_since_ns;
	probe->queue = NULL;
	probe->queue_end = &probe->queue;
	probe->queued = 0;
	pthread_mutex_unlock(&probe->lock);
	for (struct round *round = rounds; round; round = round->next) {
		round->time_ns = MIN(round->time_ns, until_ns);
		readings_emit(&probe->ledger, round);
	}
	free_rounds(rounds);
	bool is_hung = since_ns && monotonic_ns() - since_ns > HUNG_NS;
	if (is_hung && !probe->is_hung) {
		struct round gap = { .time_ns = since_ns };
		snprintf(
			gap.note, sizeof(gap.note),
			"Reading %s took over a second, which is left as a gap; if that lasts, its "
			"driver hangs.",
			probe->source.name);
		readings_emit(&probe->ledger, &gap);
	}
	probe->is_hung = is_hung;
}

int32_t probes_collect(void *state, int64_t time_ns)
{
	for (struct probe *probe = ((struct probes *)state)->first; probe; probe = probe->next)
		emit_rounds(probe, time_ns);
	return 0;
}

/* A total must be read at both ends of a run, or what a short program did is missing. */
static void read_at_once(struct probes *probes, bool goes_on)
{
	int64_t asked_ns = monotonic_ns();
	for (struct probe *probe = probes->first; probe; probe = probe->next) {
		probe->started = probe->started ||
				 start_reader(&probe->thread, "lanetop-probe", run, probe) == 0;
		pthread_mutex_lock(&probe->lock);
		probe->due_ns = 0;
		pthread_cond_broadcast(&probe->changed);
		pthread_mutex_unlock(&probe->lock);
	}
	for (struct probe *probe = probes->first; probe; probe = probe->next) {
		pthread_mutex_lock(&probe->lock);
		while (!probe->ledger.pace[0] && !probe->is_hung && probe->read_ns < asked_ns &&
		       monotonic_ns() < asked_ns + PATIENCE_NS)
			wait_until(probe, asked_ns + PATIENCE_NS);
		probe->due_ns = goes_on ? probe->due_ns : INT64_MAX;
		pthread_mutex_unlock(&probe->lock);
	}
}

void probes_control(void *state, uint32_t command, int64_t time_ns)
{
	struct probes *probes = state;
	if (command != LANETOP_CONTROL_RESUME && command != LANETOP_CONTROL_PAUSE)
		return;
	read_at_once(probes, command == LANETOP_CONTROL_RESUME);
	probes_collect(probes, time_ns);
	for (struct probe *probe = probes->first; probe && command == LANETOP_CONTROL_PAUSE;
	     probe = probe->next)
		readings_emit(&probe->ledger, &(struct round){ .time_ns = time_ns });
}

void probes_close(void *state)
{
	struct probes *probes = state;
	for (struct probe *probe = probes->first, *next; probe; probe = next) {
		next = probe->next;
		readings_emit(&probe->ledger, &(struct round){ .time_ns = monotonic_ns() });
		pthread_mutex_lock(&probe->lock);
		for (int64_t until_ns = monotonic_ns() + 10 * PATIENCE_NS;
		     probe->reading_since_ns && !probe->is_hung && monotonic_ns() < until_ns;)
			wait_until(probe, until_ns);
		bool abandoned = probe->abandoned = probe->reading_since_ns != 0;
		pthread_t thread = probe->thread;
		probe->quit = true;
		pthread_cond_broadcast(&probe->changed);
		pthread_mutex_unlock(&probe->lock);
		if (abandoned) {
			pthread_detach(thread);
			continue;
		}
		if (probe->started)
			pthread_join(thread, NULL);
		free_probe(probe);
	}
	free(probes);
}

void probe_put(struct probe *probe, struct gauge gauge, double value, const char *name_format, ...)
{
	struct round *round = probe->round;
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

void probe_note(struct probe *probe, const char *format, ...)
{
	char text[sizeof(probe->round->note)];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	size_t at = 0;
	while (at < probe->note_count && probe->noted[at] != mix_text(text))
		at++;
	if (at < probe->note_count || at == MOST_NOTES || probe->round->note[0])
		return;
	probe->noted[probe->note_count++] = mix_text(text);
	memcpy(probe->round->note, text, sizeof(text));
}

int64_t probe_now_ns(const struct probe *probe)
{
	return probe->round->time_ns;
}

const struct probe_process *probe_processes(const struct probe *probe, size_t *count)
{
	*count = probe->processes.count;
	return probe->processes.list;
}

const char *probe_sysfs(const struct probe *probe)
{
	return probe->sysfs;
}

const char *probe_procfs(const struct probe *probe)
{
	return probe->procfs;
}
