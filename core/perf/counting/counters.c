/* Opens, reads and scales the counters of one thread or CPU. */
#include "perf/counting/counters.h"

#include "base/system.h"

/*
 * A thread's counters for the different CPUs do not start and stop at quite the same time. Missed
 * time below this share is put down to that.
 */
#define SKEW_SHARE 0.005

struct counter_values {
	uint64_t count, enabled_ns, running_ns;
};

struct counter {
	int fd;
	size_t event;
	int cpu; /* or -1 */
	bool leads_group;
	double scale;
	struct counter_values last, added;
};

/* The time in which an event was enabled, but had no hardware counter. */
struct missed_time {
	double total_ns;
	double pending_ns; /* enabled time that no count has been scaled for yet */
};

struct counters {
	const struct perf_context *context;
	const struct count_plan *plan;
	int32_t tid;
	VEC(struct counter) list;
	/*
	 * If the thread has counters for each CPU, this clock gives their enabled time. Their own
	 * enabled times are wrong, because the kernel leaves out the last part of a child's.
	 */
	int clock_fd;
	struct missed_time missed[MOST_COUNTED];
};

struct perf_event_attr attr_for_counting(void)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .disabled = 1,
					 .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
							PERF_FORMAT_TOTAL_TIME_RUNNING };
}

int counters_open_clock(int32_t tid, bool inherit, bool enable_on_exec)
{
	struct perf_event_attr attr = attr_for_counting();
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_TASK_CLOCK;
	attr.exclude_kernel = 1;
	attr.inherit = inherit;
	attr.enable_on_exec = enable_on_exec;
	return attr_open(&attr, tid, -1);
}

/* Inherited counts are added to the parent's, so counters by thread are not inherited. */
static bool is_inherited(const struct counters *counters)
{
	return counters->tid > 0 && counters->context->target->inherit &&
	       !(counters->plan->flags & LANETOP_COUNT_PER_THREAD);
}

static bool waits_for_exec(const struct counters *counters)
{
	return counters->plan->starts_at_exec && launch_is_held(&counters->context->target->launch);
}

/* The counter leads a new group if *leader_fd is -1. */
static int open_counter(struct counters *counters, size_t event, const struct encoding *encoding,
			int cpu, int *leader_fd)
{
	const struct count_plan *plan = counters->plan;
	struct perf_event_attr attr = plan->events.items[event].config.attr;
	bool leads = *leader_fd < 0;
	if (!VEC_RESERVE(&counters->list, 1))
		return -ENOMEM;
	encoding_apply(encoding, &attr);
	attr.inherit = is_inherited(counters);
	attr.disabled = leads;
	attr.enable_on_exec = leads && waits_for_exec(counters);
	int fd = plan->cgroup_fd >= 0 ? attr_open_in(&attr, plan->cgroup_fd, cpu, *leader_fd,
						     PERF_FLAG_PID_CGROUP)
				      : attr_open_in(&attr, counters->tid, cpu, *leader_fd, 0);
	if (fd < 0)
		return fd;
	counters->list.items[counters->list.count++] =
		(struct counter){ fd, event, cpu, leads, .scale = encoding->scale };
	*leader_fd = leads ? fd : *leader_fd;
	return 0;
}

static int open_group(struct counters *counters, size_t first, size_t end, int cpu)
{
	int leader_fd = -1;
	for (size_t i = first; i < end; i++) {
		const struct counted_event *event = &counters->plan->events.items[i];
		for (size_t on = 0; on < event->config.code.count; on++) {
			const struct encoding *encoding = &event->config.code.on[on];
			if (cpu >= 0 && encoding->pmu && !cpus_has(&encoding->pmu->cpus, cpu))
				continue;
			bool is_shared = encoding->pmu && encoding->pmu->is_shared;
			int err = open_counter(counters, i, encoding, cpu,
					       is_shared ? &(int){ -1 } : &leader_fd);
			if (err == -EINVAL && leader_fd >= 0)
				perf_note(counters->context, LANETOP_ROLE_COUNT,
					  "%s does not fit into its group, and is not counted; "
					  "make the group smaller.",
					  event->name);
			else if (err && err != -ENODEV) /* -ENODEV means that the CPU is offline */
				return err;
		}
	}
	return 0;
}

/*
 * One counter for any CPU is cheapest. But where there are several kinds of core, only the CPU
 * tells the kernel which PMU is meant.
 */
static bool needs_each_cpu(const struct count_plan *plan, size_t first, size_t end)
{
	bool needs = plan->flags & LANETOP_COUNT_PER_CPU;
	for (size_t i = first; i < end; i++)
		needs |= plan->events.items[i].config.code.on[0].pmu && pmus_of_cores() > 1;
	return needs;
}

int counters_open(const struct perf_context *context, const struct count_plan *plan, int32_t tid,
		  int cpu, struct counters **out)
{
	struct counters *counters = *out = NEW(struct counters, context, plan, tid, .clock_fd = -1);
	if (!counters)
		return -ENOMEM;
	int err = 0;
	if (cpu < 0 && needs_each_cpu(plan, 0, plan->events.count)) {
		counters->clock_fd =
			counters_open_clock(tid, is_inherited(counters), waits_for_exec(counters));
		err = MIN(counters->clock_fd, 0);
	}
	for (size_t first = 0, end = 0; !err && first < plan->events.count; first = end) {
		for (end++; end < plan->events.count && plan->events.items[end].in_group;)
			end++;
		bool on_each = cpu < 0 && needs_each_cpu(plan, first, end);
		for (size_t i = 0; !err && i < (on_each ? context->cpus.count : 1); i++)
			err = open_group(counters, first, end,
					 on_each ? context->cpus.items[i] : cpu);
	}
	if (context->running && !waits_for_exec(counters))
		counters_enable(counters, true);
	return err;
}

void counters_close(struct counters *counters)
{
	if (!counters)
		return;
	VEC_EACH(counter, &counters->list)
		close(counter->fd);
	VEC_FREE(&counters->list);
	file_close(&counters->clock_fd);
	free(counters);
}

/* The clock starts last and stops first, so that it never runs without the counters. */
void counters_enable(const struct counters *counters, bool enable)
{
	if (!enable)
		event_fd_enable(counters->clock_fd, false);
	VEC_EACH(counter, &counters->list)
		if (counter->leads_group)
			event_fd_enable(counter->fd, enable);
	if (enable)
		event_fd_enable(counters->clock_fd, true);
}

/* The times of one event, over all of its counters. */
struct event_times {
	double all_enabled_ns, all_running_ns; /* since the start */
	double enabled_ns, running_ns;         /* since the last reading */
	size_t counters;
	double factor; /* by which this reading's counts are scaled up */
};

static void read_times(struct counters *counters, struct event_times *times)
{
	struct counter_values clock = { 0 };
	/* The clock is read first, so that the time between the reads never counts as missed. */
	if (counters->clock_fd >= 0 && read(counters->clock_fd, &clock, sizeof(clock)) < 0)
		clock.enabled_ns = 0;
	VEC_EACH(counter, &counters->list) {
		struct counter_values now;
		if (read(counter->fd, &now, sizeof(now)) != sizeof(now))
			now = counter->last;
		counter->added.count = now.count - MIN(counter->last.count, now.count);
		counter->added.running_ns =
			now.running_ns - MIN(counter->last.running_ns, now.running_ns);
		counter->last = now;
		struct event_times *of_event = &times[counter->event];
		of_event->counters++;
		of_event->all_enabled_ns =
			(double)(counters->tid > 0 && counter->cpu >= 0 ? clock : now).enabled_ns;
		of_event->all_running_ns += (double)now.running_ns;
		of_event->running_ns += (double)counter->added.running_ns;
	}
}

static void find_factor(const struct counted_event *event, struct event_times *times,
			struct missed_time *missed)
{
	double missed_ns = times->all_enabled_ns - times->all_running_ns;
	if (event->is_partial ||
	    (times->counters > 1 && missed_ns < SKEW_SHARE * times->all_enabled_ns))
		missed_ns = 0;
	missed_ns = MAX(missed_ns, missed->total_ns);
	times->enabled_ns = times->running_ns + missed_ns - missed->total_ns;
	missed->total_ns = missed_ns;
	/* If the event had no turn at all in an interval, the next interval makes up for it. */
	missed->pending_ns += times->enabled_ns;
	times->factor = times->running_ns > 0 ? missed->pending_ns / times->running_ns : 1;
	missed->pending_ns = times->running_ns > 0 ? 0 : missed->pending_ns;
}

void counters_read(struct counters *counters,
		   void (*add)(void *user, const struct count_increase *increase), void *user)
{
	const struct counted_event *events = counters->plan->events.items;
	struct event_times times[MOST_COUNTED] = { 0 };
	read_times(counters, times);
	size_t timed_event = 0; /* the event whose enabled time stands for that of all events */
	for (size_t i = counters->plan->events.count; i--;) {
		/* Several PMUs of one package count the event side by side, for the same time. */
		if (counters->tid < 0 && times[i].counters > 1) {
			times[i].running_ns /= (double)times[i].counters;
			times[i].all_running_ns /= (double)times[i].counters;
		}
		find_factor(&events[i], &times[i], &counters->missed[i]);
		timed_event = times[i].counters && !events[i].is_partial ? i : timed_event;
	}
	VEC_EACH(counter, &counters->list) {
		const struct event_times *of_event = &times[counter->event];
		double share = of_event->running_ns > 0 && counters->tid > 0
				       ? (double)counter->added.running_ns / of_event->running_ns
				       : 1 / (double)of_event->counters;
		add(user,
		    &(struct count_increase){
			    counters->tid, counter->cpu, counter->event,
			    (double)counter->added.count * counter->scale * of_event->factor,
			    share * (of_event->enabled_ns - of_event->running_ns),
			    counter->event == timed_event ? share * of_event->enabled_ns : 0 });
	}
}
