/* Decides which threads or CPUs get counters, and adds their counts up for each plugin. */
#include "perf/counting/counting.h"

#include <sys/ioctl.h>

#include "base/system.h"
#include "base/text.h"
#include "perf/counting/counters.h"
#include "target/discover.h"

#define FOLLOW_PERIOD_NS (2 * MS)
/* The search for new threads may use one part in this many of a CPU. */
#define FOLLOW_CPU_DIVISOR 10
#define UNCOVERED_SHARE 0.02
#define UNCOVERED_NS (50 * MS)

/* The sums that become one reading: for a thread, a CPU, a thread on a CPU, or the whole target. */
struct total {
	struct lanetop_reading reading;
	struct lanetop_count counts[];
};

/* The counted events of one owner. */
struct counter_set {
	const struct perf_context *context;
	struct count_plan plan;
	bool is_started, is_on_cpus;
	struct map counters, totals; /* both by key_of */
	/* Inherited clocks of the CPU time that counting by thread should cover. */
	VEC(int) reference_fds;
	int64_t opened_ns;
	/* The search for new threads. */
	int64_t follow_ns, follow_cost_ns, newest_id;
	bool searches_again;
};

struct counting {
	const struct perf_context *context;
	struct map sets; /* by owner */
};

/* In the key of a total, a `tid` of 0 stands for all threads, and a `cpu` of -1 for all CPUs. */
static uint64_t key_of(int32_t tid, int cpu)
{
	return pair_key((uint32_t)tid, (uint32_t)cpu);
}

struct counting *counting_new(const struct perf_context *context)
{
	return NEW(struct counting, .context = context);
}

void counting_close(struct counting *counting, uint32_t owner)
{
	struct counter_set *set = map_pointer(&counting->sets, owner);
	if (!set)
		return;
	MAP_EACH_POINTER(struct counters, counters, &set->counters)
		counters_close(counters);
	VEC_EACH(fd, &set->reference_fds)
		close(*fd);
	VEC_FREE(&set->reference_fds);
	map_free(&set->counters);
	map_free_pointers(&set->totals);
	VEC_FREE(&set->plan.events);
	file_close(&set->plan.cgroup_fd);
	free(set);
	map_remove(&counting->sets, owner);
}

void counting_free(struct counting *counting)
{
	if (counting)
		map_free(&counting->sets);
	free(counting);
}

/* Adds the set if the owner has none. */
static struct counter_set *set_of(struct counting *counting, uint32_t owner)
{
	struct counter_set *set = map_find_or_allocate(&counting->sets, owner, sizeof(*set));
	if (set && !set->context)
		*set = (struct counter_set){ counting->context, .plan.cgroup_fd = -1 };
	return set;
}

/* In a PID namespace "the machine" means the visible processes, but a whole CPU counts all. */
static bool may_count_whole_cpus(const struct perf_context *context)
{
	const struct target *target = context->target;
	return context->attachment == ATTACHED_TO_CPUS && target->scope != SCOPE_TREE &&
	       target->in_root_namespace;
}

int counting_add(struct counting *counting, uint32_t owner, const char *name, uint32_t flags,
		 struct lanetop_counted *result, struct error *error)
{
	const struct perf_context *context = counting->context;
	struct counter_set *set = set_of(counting, owner);
	if (!set || !VEC_RESERVE(&set->plan.events, 1))
		return error_no_memory(error);
	if (set->is_started || set->plan.events.count == MOST_COUNTED)
		return error_set(error, -EUSAGE, "name at most %d events", MOST_COUNTED);
	struct counted_event *event = &set->plan.events.items[set->plan.events.count];
	*event = (struct counted_event){ .config.attr = attr_for_counting(),
					 .in_group = flags & LANETOP_COUNT_IN_GROUP };
	text_copy(event->name, sizeof(event->name), name);
	struct event_code *code = &event->config.code;
	int err = event_name_encode(name, code, error);
	if (err)
		return err;
	tracepoint_close(code->tracepoint);
	code->tracepoint = NULL;
	const struct encoding *first = code->on;
	if (first->pmu && first->pmu->is_shared &&
	    !(may_count_whole_cpus(context) && context->target->scope == SCOPE_MACHINE))
		return error_set(
			error, -EACCES,
			"'%s' counts for a whole package, and not for a program; use -a, as root",
			name);
	err = probe_encodings(&event->config, name, &result->flags, error);
	result->unit = event_code_is_clock(code) ? "ns" : *first->unit ? first->unit : "events";
	event->is_partial = event_code_is_partial(code);
	event->is_alive =
		(first->type == PERF_TYPE_SOFTWARE || first->type == PERF_TYPE_TRACEPOINT) &&
		(code->kernel || !event_code_needs_kernel(code));
	if (err || flags & LANETOP_COUNT_TRY)
		return err;
	set->plan.events.count++;
	if (event->is_partial)
		perf_note(context, LANETOP_ROLE_COUNT,
			  "Only some kinds of core have %s, such as %s; it is counted there alone, "
			  "and is not scaled.",
			  name, first->pmu->name);
	return 0;
}

static int open_counters(struct counter_set *set, int32_t tid, int cpu)
{
	struct counters *counters;
	int err = counters_open(set->context, &set->plan, tid, cpu, &counters);
	if (counters && map_set_pointer(&set->counters, key_of(tid, cpu), counters))
		return err;
	counters_close(counters);
	return -ENOMEM;
}

static bool follows_threads(const struct counter_set *set)
{
	return set->plan.flags & LANETOP_COUNT_PER_THREAD && set->context->target->inherit;
}

static int open_reference(struct counter_set *set, int32_t tid)
{
	int fd = VEC_RESERVE(&set->reference_fds, 1)
			 ? counters_open_clock(tid, true, set->plan.starts_at_exec)
			 : -ENOMEM;
	if (fd < 0)
		return fd;
	set->reference_fds.items[set->reference_fds.count++] = fd;
	return set->context->running && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0 ? error_code() : 0;
}

/* With `only_new_roots`, threads of processes that the target already knows are skipped. */
static int open_on_threads(struct counter_set *set, bool only_new_roots)
{
	struct target *target = set->context->target;
	SCOPED_VEC task_list tasks = { 0 };
	int err = target_list(target, &tasks);
	VEC_EACH(task, &tasks) {
		if (err || map_find(&set->counters, key_of(task->tid, -1)) ||
		    (only_new_roots && map_find(&target->processes, (uint32_t)task->pid)))
			continue;
		err = open_counters(set, task->tid, -1);
		if (!err && !set->is_started && follows_threads(set))
			err = open_reference(set, task->tid);
		if (err == -EACCES || err == -EPERM)
			perf_note(set->context, LANETOP_ROLE_COUNT,
				  "Other users' processes are not counted; %s.",
				  system_root_remedy());
		if (err == -ESRCH || err == -EACCES || err == -EPERM)
			err = 0;
	}
	return err;
}

/* With cgroups of version 1, perf can count only by the one hierarchy that has its controller. */
static int open_countable_cgroup(const struct target *target)
{
	int cgroup_fd = open(buffer_text(&target->cgroup), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct perf_event_attr attr = attr_dummy();
	int fd = attr_open_in(&attr, cgroup_fd, sched_getcpu(), -1, PERF_FLAG_PID_CGROUP);
	file_close(fd >= 0 ? &fd : &cgroup_fd);
	return cgroup_fd;
}

int counting_start(struct counting *counting, uint32_t owner, uint32_t flags, struct error *error)
{
	const struct perf_context *context = counting->context;
	const struct target *target = context->target;
	struct counter_set *set = set_of(counting, owner);
	if (!set)
		return error_no_memory(error);
	flags &= LANETOP_COUNT_PER_THREAD | LANETOP_COUNT_PER_CPU;
	set->plan.flags = flags | (context->sampled_cpus ? LANETOP_COUNT_PER_CPU : 0);
	set->plan.starts_at_exec = context->starts_at_exec && launch_is_held(&target->launch);
	set->is_on_cpus = may_count_whole_cpus(context) && !(flags & LANETOP_COUNT_PER_THREAD);
	set->opened_ns = clock_now_ns();
	if (set->is_on_cpus && target->scope == SCOPE_CGROUP)
		set->is_on_cpus = (set->plan.cgroup_fd = open_countable_cgroup(target)) >= 0;
	if (target->scope != SCOPE_TREE && !set->is_on_cpus && !(flags & LANETOP_COUNT_PER_THREAD))
		perf_note(context, LANETOP_ROLE_COUNT,
			  "Whole CPUs cannot be counted here, so the counts are of the processes "
			  "that were there at the start, and of what they started; --per-thread "
			  "also finds processes that enter from outside.");
	int err = set->is_on_cpus ? 0 : open_on_threads(set, false);
	for (size_t i = 0; !err && set->is_on_cpus && i < context->cpus.count; i++)
		err = open_counters(set, -1, context->cpus.items[i]);
	set->is_started = true;
	if (!err)
		return 0;
	return error_set(error, err, "cannot open the counters: %s; %s", strerror(-err),
			 err == -EMFILE ? "raise ulimit -n, or count fewer events or threads"
					: "choose from `lanetop list events`");
}

void counting_enable(struct counting *counting, bool enable)
{
	MAP_EACH_POINTER(struct counter_set, set, &counting->sets) {
		if (set->plan.starts_at_exec && launch_is_held(&set->context->target->launch))
			continue;
		MAP_EACH_POINTER(struct counters, counters, &set->counters)
			counters_enable(counters, enable);
		VEC_EACH(fd, &set->reference_fds)
			event_fd_enable(*fd, enable);
	}
}

static struct total *total_of(struct counter_set *set, int32_t tid, int cpu)
{
	size_t counts_bytes = set->plan.events.count * sizeof(struct lanetop_count);
	return map_find_or_allocate(&set->totals, key_of(tid, cpu),
				    sizeof(struct total) + counts_bytes);
}

static void add_increase(void *user, const struct count_increase *increase)
{
	struct counter_set *set = user;
	int32_t tid = set->plan.flags & LANETOP_COUNT_PER_THREAD ? increase->tid : 0;
	int cpu = set->plan.flags & LANETOP_COUNT_PER_CPU ? increase->cpu : -1;
	struct total *totals[] = { total_of(set, 0, -1),
				   set->plan.flags ? total_of(set, tid, cpu) : NULL };
	set->plan.events.items[increase->event].is_alive |= increase->count > 0;
	for (size_t i = 0; i < COUNT_OF(totals) && totals[i]; i++) {
		totals[i]->counts[increase->event].added += increase->count;
		totals[i]->counts[increase->event].added_missed_ns += increase->missed_ns;
		totals[i]->reading.added_enabled_ns += increase->enabled_ns;
	}
}

/* Reads the counters for the last time, and closes them. Returns false if there are none. */
static bool finish_counters(struct counter_set *set, int32_t tid, int cpu)
{
	struct counters *counters = map_pointer(&set->counters, key_of(tid, cpu));
	if (!counters)
		return false;
	counters_read(counters, add_increase, set);
	counters_close(counters);
	map_remove(&set->counters, key_of(tid, cpu));
	return true;
}

static void note_failure(const struct counter_set *set, int err)
{
	if (err)
		perf_note(set->context, LANETOP_ROLE_COUNT,
			  "Some new threads or CPUs are not counted (%s); raise ulimit -n.",
			  strerror(-err));
}

/* The record of a thread's birth comes about 100 ms late, so /proc is searched for new threads. */
static void search_for_threads(struct counter_set *set, int64_t now_ns)
{
	int64_t before_ns = clock_thread_cpu_ns();
	int64_t newest_id = procfs_newest_id();
	/* A thread has its id before /proc lists it, so each new id causes two searches. */
	bool is_new = !newest_id || newest_id != set->newest_id;
	if (is_new || set->searches_again)
		note_failure(set, open_on_threads(set, false));
	set->newest_id = newest_id;
	set->searches_again = is_new;
	/* The first search reads every process, so only two slow searches lengthen the period. */
	int64_t cost_ns = clock_thread_cpu_ns() - before_ns;
	set->follow_ns = now_ns + MAX(FOLLOW_PERIOD_NS,
				      MIN(cost_ns, set->follow_cost_ns) * FOLLOW_CPU_DIVISOR);
	set->follow_cost_ns = cost_ns;
}

int64_t counting_follow(struct counting *counting, int64_t now_ns)
{
	int64_t next_ns = INT64_MAX;
	MAP_EACH_POINTER(struct counter_set, set, &counting->sets) {
		if (!follows_threads(set) || !counting->context->running)
			continue;
		if (now_ns >= set->follow_ns)
			search_for_threads(set, now_ns);
		next_ns = MIN(next_ns, set->follow_ns);
	}
	return next_ns;
}

void counting_add_new_roots(struct counting *counting)
{
	MAP_EACH_POINTER(struct counter_set, set, &counting->sets)
		if (set->is_started && !set->is_on_cpus)
			note_failure(set, open_on_threads(set, true));
}

void counting_reopen_on_cpu(struct counting *counting, int cpu)
{
	MAP_EACH_POINTER(struct counter_set, set, &counting->sets)
		if (finish_counters(set, -1, cpu))
			note_failure(set, open_counters(set, -1, cpu));
}

static void deliver(const struct counter_set *set, uint64_t key, struct count_delivery delivery)
{
	const struct perf_context *context = set->context;
	struct total *total = map_pointer(&set->totals, key);
	int32_t tid = (int32_t)(key >> 32);
	const struct thread *thread = target_thread(context->target, tid);
	struct lanetop_count counts[MOST_COUNTED];
	struct lanetop_reading *reading = &total->reading;
	/* The thread's birth has not been read yet, or it has never run and needs no tracks. */
	if (tid && (!thread || reading->enabled_ns + reading->added_enabled_ns == 0))
		return;
	for (size_t i = 0; i < set->plan.events.count; i++) {
		struct lanetop_count *count = &total->counts[i];
		count->total += count->added;
		count->missed_ns += count->added_missed_ns;
		counts[i] = *count;
		counts[i].total = set->plan.events.items[i].is_alive ? count->total : NAN;
		count->added = count->added_missed_ns = 0;
	}
	int64_t from_ns = MAX(MAX(reading->to_ns, context->from_ns),
			      MAX(set->opened_ns, thread ? thread->start_ns : 0));
	int64_t to_ns = MAX(MIN(delivery.time_ns, context->to_ns), from_ns + 1);
	*reading = (struct lanetop_reading){ sizeof(*reading),
					     thread ? thread->id : 0,
					     (int32_t)key,
					     .from_ns = from_ns,
					     to_ns,
					     reading->enabled_ns + reading->added_enabled_ns,
					     reading->added_enabled_ns,
					     counts };
	delivery.callback(delivery.user, reading);
	reading->added_enabled_ns = 0;
}

static void finish_thread(struct counter_set *set, int32_t tid, struct count_delivery delivery)
{
	const id_list *cpus = &set->context->cpus;
	if (!(set->plan.flags & LANETOP_COUNT_PER_THREAD) || !finish_counters(set, tid, -1))
		return;
	for (size_t i = 0; i <= cpus->count; i++) {
		uint64_t key = key_of(tid, i ? cpus->items[i - 1] : -1);
		struct total *total = map_pointer(&set->totals, key);
		if (total)
			deliver(set, key, delivery);
		map_remove(&set->totals, key);
		free(total);
	}
}

static void read_all(struct counter_set *set, struct count_delivery delivery)
{
	double reference_ns = 0;
	VEC_EACH(fd, &set->reference_fds) {
		uint64_t count_and_times[3];
		if (read(*fd, count_and_times, sizeof(count_and_times)) > 0)
			reference_ns += (double)count_and_times[0];
	}
	MAP_EACH_POINTER(struct counters, counters, &set->counters)
		counters_read(counters, add_increase, set);
	struct total *whole = total_of(set, 0, -1);
	MAP_EACH(slot, &set->totals)
		if (slot->pointer != whole)
			deliver(set, slot->key, delivery);
	if (!whole)
		return;
	deliver(set, key_of(0, -1), delivery);
	double uncovered_ns = reference_ns - whole->reading.enabled_ns;
	if (uncovered_ns > UNCOVERED_SHARE * reference_ns &&
	    (!set->context->running || uncovered_ns > UNCOVERED_NS))
		perf_note(set->context, LANETOP_ROLE_COUNT,
			  "A new thread is counted from when it is found, after about 2 ms, so "
			  "over 2%% of the CPU time is missing here; without --per-thread nothing "
			  "is missing.");
}

void counting_read(struct counting *counting, uint32_t owner, const struct thread *ended,
		   struct count_delivery delivery)
{
	struct counter_set *set = map_pointer(&counting->sets, owner);
	if (set && ended)
		finish_thread(set, ended->tid, delivery);
	else if (set)
		read_all(set, delivery);
}
