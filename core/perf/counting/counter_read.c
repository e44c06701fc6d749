/* Reads counters, scales those that took turns, and adds them up by thread and CPU. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/counting/counter_set.h"

#define SKEW_SHARE 0.005 /* a thread's counters for each CPU do not start and stop at once */
#define UNCOVERED_SHARE 0.02
#define UNCOVERED_NS (50 * MS)

static struct place *place_for(struct counter_set *set, int32_t tid, int cpu)
{
	uint64_t key = pair_key((uint32_t)tid, (uint32_t)cpu);
	struct place *place = map_pointer(&set->places, key);
	if (place)
		return place;
	place = calloc(1, sizeof(*place) + set->events.count * sizeof(place->counts[0]));
	if (!place || !map_set_pointer(&set->places, key, place)) {
		free(place);
		return NULL;
	}
	place->tid = tid;
	place->cpu = cpu;
	return place;
}

static void read_counters(struct subject *subject)
{
	VEC_EACH(counter, &subject->counters) {
		struct counter_values now;
		if (read(counter->fd, &now, sizeof(now)) != sizeof(now))
			now = counter->last;
		counter->added = (struct counter_values){
			now.count - MIN(counter->last.count, now.count),
			now.enabled_ns - MIN(counter->last.enabled_ns, now.enabled_ns),
			now.running_ns - MIN(counter->last.running_ns, now.running_ns)
		};
		counter->last = now;
	}
}

/* Of one event. */
struct times {
	double all_enabled_ns, all_running_ns; /* since the start */
	double enabled_ns, running_ns;         /* since the last reading */
	size_t counters;
	double factor;
};

static void settle_times(const struct counted *event, struct times *times, struct arrears *arrears)
{
	double missed_ns = times->all_enabled_ns - times->all_running_ns;
	if (event->is_partial ||
	    (times->counters > 1 && missed_ns < SKEW_SHARE * times->all_enabled_ns))
		missed_ns = 0;
	missed_ns = MAX(missed_ns, arrears->missed_ns);
	times->enabled_ns = times->running_ns + missed_ns - arrears->missed_ns;
	arrears->missed_ns = missed_ns;
	/* A stretch in which it had no turn at all is made up for by the next. */
	arrears->waited_ns += times->enabled_ns;
	times->factor = times->running_ns > 0 ? arrears->waited_ns / times->running_ns : 1;
	arrears->waited_ns = times->running_ns > 0 ? 0 : arrears->waited_ns;
}

void subject_read(struct counter_set *set, struct subject *subject)
{
	struct times times[MOST_COUNTED] = { 0 };
	struct counter_values on_any_cpu = { 0 };
	/* First, so that the time between the reads never looks like time without a counter. */
	if (subject->clock_fd >= 0 && read(subject->clock_fd, &on_any_cpu, sizeof(on_any_cpu)) < 0)
		on_any_cpu.enabled_ns = 0;
	read_counters(subject);
	VEC_EACH(counter, &subject->counters) {
		struct times *of_event = &times[counter->event];
		of_event->counters++;
		of_event->all_enabled_ns =
			(double)(subject->tid > 0 && counter->cpu >= 0 ? on_any_cpu : counter->last)
				.enabled_ns;
		of_event->all_running_ns += (double)counter->last.running_ns;
		of_event->running_ns += (double)counter->added.running_ns;
	}
	size_t clock = 0; /* the event whose enabled time stands for all */
	for (size_t i = set->events.count; i--;) {
		if (subject->tid < 0 && times[i].counters > 1) { /* the boxes of one package */
			times[i].running_ns /= (double)times[i].counters;
			times[i].all_running_ns /= (double)times[i].counters;
		}
		settle_times(&set->events.items[i], &times[i], &subject->arrears[i]);
		clock = times[i].counters && !set->events.items[i].is_partial ? i : clock;
	}
	VEC_EACH(counter, &subject->counters) {
		const struct times *of_event = &times[counter->event];
		struct place *places[] = {
			place_for(set, 0, -1),
			set->flags
				? place_for(set,
					    set->flags & LANETOP_COUNT_PER_THREAD ? subject->tid
										  : 0,
					    set->flags & LANETOP_COUNT_PER_CPU ? counter->cpu : -1)
				: NULL
		};
		double share = of_event->running_ns > 0 && subject->tid > 0
				       ? (double)counter->added.running_ns / of_event->running_ns
				       : 1 / (double)of_event->counters;
		set->events.items[counter->event].is_alive |= counter->added.count > 0;
		for (size_t i = 0; i < COUNT_OF(places) && places[i]; i++) {
			struct lanetop_count *count = &places[i]->counts[counter->event];
			count->added +=
				(double)counter->added.count * counter->scale * of_event->factor;
			count->added_missed_ns +=
				share * (of_event->enabled_ns - of_event->running_ns);
			if (counter->event == clock)
				places[i]->reading.added_enabled_ns += share * of_event->enabled_ns;
		}
	}
}

struct delivery {
	struct perf *perf;
	struct counter_set *set;
	int64_t time_ns;
	void (*callback)(void *user, const struct lanetop_reading *reading);
	void *user;
};

static void deliver(const struct delivery *delivery, struct place *place)
{
	const struct counter_set *set = delivery->set;
	const struct thread *thread = target_thread(delivery->perf->options.target, place->tid);
	struct lanetop_count counts[MOST_COUNTED];
	struct lanetop_reading *reading = &place->reading;
	int64_t from_ns = MAX(MAX(reading->to_ns, delivery->perf->from_ns),
			      MAX(set->opened_ns, thread ? thread->start_ns : 0));
	/* The host has yet to hear of it; or it has not run, and needs no tracks. */
	if (place->tid && (!thread || reading->enabled_ns + reading->added_enabled_ns == 0))
		return;
	for (size_t i = 0; i < set->events.count; i++) {
		struct lanetop_count *count = &place->counts[i];
		count->total += count->added;
		count->missed_ns += count->added_missed_ns;
		counts[i] = *count;
		counts[i].total = set->events.items[i].is_alive ? count->total : NAN;
		count->added = count->added_missed_ns = 0;
	}
	*reading = (struct lanetop_reading){ sizeof(*reading),
					     thread ? thread->id : 0,
					     place->cpu,
					     .from_ns = from_ns,
					     MAX(MIN(delivery->time_ns, delivery->perf->to_ns),
						 from_ns + 1),
					     reading->enabled_ns + reading->added_enabled_ns,
					     reading->added_enabled_ns,
					     counts };
	delivery->callback(delivery->user, reading);
	reading->added_enabled_ns = 0;
}

static void finish_thread(const struct delivery *delivery, int32_t tid)
{
	struct counter_set *set = delivery->set;
	struct subject *subject =
		map_pointer(&set->subjects, pair_key((uint32_t)tid, (uint32_t)-1));
	if (!subject || !(set->flags & LANETOP_COUNT_PER_THREAD))
		return;
	subject_read(set, subject);
	for (size_t i = 0; i <= delivery->perf->cpus.count; i++) {
		uint64_t key = pair_key((uint32_t)tid,
					(uint32_t)(i ? delivery->perf->cpus.items[i - 1] : -1));
		struct place *place = map_pointer(&set->places, key);
		if (place)
			deliver(delivery, place);
		map_remove(&set->places, key);
		free(place);
	}
	map_remove(&set->subjects, pair_key((uint32_t)tid, (uint32_t)-1));
	subject_free(subject);
	free(subject);
}

static void check_coverage(struct perf *perf, struct counter_set *set, double covered_ns)
{
	double uncovered_ns = set->reference_ns - covered_ns;
	if (uncovered_ns > UNCOVERED_SHARE * set->reference_ns &&
	    (!perf->running || uncovered_ns > UNCOVERED_NS))
		perf_note(perf, LANETOP_ROLE_COUNT,
			  "A new thread is counted from when it is found, after about 2 ms, so "
			  "over 2%% of "
			  "the CPU time is missing here; without --per-thread nothing is.");
}

void counting_read(struct perf *perf, const void *owner, const struct thread *ended,
		   int64_t time_ns,
		   void (*callback)(void *user, const struct lanetop_reading *reading), void *user)
{
	struct counter_set *set = counter_set_of(perf, owner);
	struct delivery delivery = { perf, set, time_ns, callback, user };
	if (!set)
		return;
	if (ended) {
		finish_thread(&delivery, ended->tid);
		return;
	}
	read_counters(&set->reference);
	VEC_EACH(counter, &set->reference.counters)
		set->reference_ns += (double)counter->added.count;
	MAP_EACH(slot, &set->subjects)
		subject_read(set, slot->pointer);
	struct place *whole = place_for(set, 0, -1);
	MAP_EACH(slot, &set->places)
		if (slot->pointer != whole)
			deliver(&delivery, slot->pointer);
	if (!whole)
		return;
	deliver(&delivery, whole);
	check_coverage(perf, set, whole->reading.enabled_ns);
}
