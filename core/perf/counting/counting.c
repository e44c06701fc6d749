/* Opens counted events on the target's threads, or on whole CPUs. */
#include "perf/counting/counter_set.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"

#define FOLLOW_PERIOD_NS (2 * MS)
#define FOLLOW_DUTY 10

struct counter_set *counter_set_of(const struct perf *perf, const void *owner)
{
	VEC_EACH(set, &perf->counter_sets)
		if ((*set)->owner == owner)
			return *set;
	return NULL;
}

static struct counter_set *add_set(struct perf *perf, const void *owner)
{
	struct counter_set *set = counter_set_of(perf, owner);
	if (set || !VEC_RESERVE(&perf->counter_sets, 1) || !(set = calloc(1, sizeof(*set))))
		return set;
	*set = (struct counter_set){ owner, .cgroup_fd = -1, .reference.clock_fd = -1 };
	return perf->counter_sets.items[perf->counter_sets.count++] = set;
}

static struct perf_event_attr attr_for_counting(void)
{
	return (struct perf_event_attr){ .size = sizeof(struct perf_event_attr),
					 .disabled = 1,
					 .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
							PERF_FORMAT_TOTAL_TIME_RUNNING };
}

/* In a PID namespace the machine is what can be seen of it. */
static bool counts_whole_cpus(const struct perf *perf)
{
	const struct target *target = perf->options.target;
	return perf->reach == REACH_CPUS && target->scope != SCOPE_TREE &&
	       target->in_root_namespace;
}

int counting_add(struct perf *perf, const void *owner, const char *name, uint32_t flags,
		 struct lanetop_counted *result, struct error *error)
{
	struct counter_set *set = add_set(perf, owner);
	if (!set || !VEC_RESERVE(&set->events, 1))
		return error_no_memory(error);
	if (set->is_started || set->events.count == MOST_COUNTED)
		return error_set(error, -EUSAGE, "name at most %d events", MOST_COUNTED);
	struct counted *event = &set->events.items[set->events.count];
	*event = (struct counted){ .attr = attr_for_counting(),
				   .in_group = flags & LANETOP_COUNT_IN_GROUP };
	text_copy(event->name, sizeof(event->name), name);
	int err = event_name_encode(name, &event->code, error);
	if (err)
		return err;
	tracepoint_close(event->code.tracepoint);
	event->code.tracepoint = NULL;
	const struct encoding *first = event->code.on;
	if (first->pmu && first->pmu->is_shared &&
	    !(counts_whole_cpus(perf) && perf->options.target->scope == SCOPE_MACHINE))
		return error_set(error, -EACCES,
				 "'%s' counts for a whole package, and no program; use -a, as root",
				 name);
	err = event_settle(&event->code, &event->attr, name, &result->flags, error);
	result->unit = event_code_is_clock(&event->code) ? "ns"
		       : *first->unit                    ? first->unit
							 : "events";
	event->is_partial =
		first->pmu && first->pmu->is_core && event->code.count < pmus_of_cores();
	event->is_alive =
		(first->type == PERF_TYPE_SOFTWARE || first->type == PERF_TYPE_TRACEPOINT) &&
		(event->code.kernel || !event_code_needs_kernel(&event->code));
	if (err || flags & LANETOP_COUNT_TRY)
		return err;
	set->events.count++;
	if (event->is_partial)
		perf_note(perf, LANETOP_ROLE_COUNT,
			  "Only some kinds of core have %s, such as %s; it is counted there alone, "
			  "and "
			  "is not scaled.",
			  name, first->pmu->name);
	return 0;
}

static int open_counter(struct counter_set *set, struct subject *subject, size_t index,
			const struct encoding *encoding, int cpu, struct perf_event_attr attr,
			int *leader_fd)
{
	if (!VEC_RESERVE(&subject->counters, 1))
		return -ENOMEM;
	encoding_apply(encoding, &attr);
	attr.disabled = *leader_fd < 0;
	attr.enable_on_exec &= attr.disabled;
	int fd = set->cgroup_fd >= 0 ? attr_open_in(&attr, set->cgroup_fd, cpu, *leader_fd,
						    PERF_FLAG_PID_CGROUP)
				     : attr_open_in(&attr, subject->tid, cpu, *leader_fd, 0);
	if (fd < 0)
		return fd;
	subject->counters.items[subject->counters.count++] =
		(struct counter){ fd, index, cpu, attr.disabled, .scale = encoding->scale };
	*leader_fd = attr.disabled ? fd : *leader_fd;
	return 0;
}

/* A counter for any CPU is cheapest, but only the CPU says which of several PMUs is meant. */
static bool needs_each_cpu(const struct counter_set *set, size_t first, size_t end)
{
	bool needs = set->flags & LANETOP_COUNT_PER_CPU;
	for (size_t i = first; i < end; i++)
		needs |= set->events.items[i].code.on[0].pmu && pmus_of_cores() > 1;
	return needs;
}

static struct perf_event_attr attr_on_subject(const struct perf *perf,
					      const struct counter_set *set,
					      const struct subject *subject,
					      struct perf_event_attr attr)
{
	const struct target *target = perf->options.target;
	attr.inherit =
		subject->tid > 0 && target->inherit && !(set->flags & LANETOP_COUNT_PER_THREAD);
	attr.enable_on_exec = set->starts_at_exec && launch_is_held(&target->launch);
	return attr;
}

static int open_group(struct perf *perf, struct counter_set *set, struct subject *subject,
		      size_t first, size_t end, int cpu)
{
	int leader_fd = -1;
	for (size_t i = first; i < end; i++) {
		const struct counted *event = &set->events.items[i];
		struct perf_event_attr attr = attr_on_subject(perf, set, subject, event->attr);
		for (size_t on = 0; on < event->code.count; on++) {
			const struct encoding *encoding = &event->code.on[on];
			if (cpu >= 0 && encoding->pmu && !cpus_has(&encoding->pmu->cpus, cpu))
				continue;
			bool is_shared = encoding->pmu && encoding->pmu->is_shared;
			int err = open_counter(set, subject, i, encoding, cpu, attr,
					       is_shared ? &(int){ -1 } : &leader_fd);
			if (err == -EINVAL && leader_fd >= 0)
				perf_note(perf, LANETOP_ROLE_COUNT,
					  "%s does not fit into its group, and is not counted; "
					  "make the "
					  "group smaller.",
					  event->name);
			else if (err && err != -ENODEV) /* or the CPU is offline */
				return err;
		}
	}
	return 0;
}

static void enable_subject(const struct subject *subject, bool enable)
{
	if (!enable && subject->clock_fd >= 0)
		ioctl(subject->clock_fd, PERF_EVENT_IOC_DISABLE, 0);
	VEC_EACH(counter, &subject->counters)
		if (counter->leads)
			ioctl(counter->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			      0);
	if (enable && subject->clock_fd >= 0)
		ioctl(subject->clock_fd, PERF_EVENT_IOC_ENABLE, 0);
}

static int open_clock(const struct perf *perf, const struct counter_set *set,
		      struct subject *subject)
{
	struct perf_event_attr attr = attr_on_subject(perf, set, subject, attr_for_counting());
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_TASK_CLOCK;
	attr.exclude_kernel = 1;
	subject->clock_fd = attr_open(&attr, subject->tid, -1);
	return MIN(subject->clock_fd, 0);
}

static int open_subject(struct perf *perf, struct counter_set *set, int32_t tid, int cpu)
{
	struct subject *subject = calloc(1, sizeof(*subject));
	if (!subject ||
	    !map_set_pointer(&set->subjects, pair_key((uint32_t)tid, (uint32_t)cpu), subject)) {
		free(subject);
		return -ENOMEM;
	}
	*subject = (struct subject){ tid, .cpu = cpu, .clock_fd = -1 };
	int err = cpu < 0 && needs_each_cpu(set, 0, set->events.count)
			  ? open_clock(perf, set, subject)
			  : 0;
	for (size_t first = 0, end = 0; !err && first < set->events.count; first = end) {
		for (end++; end < set->events.count && set->events.items[end].in_group;)
			end++;
		bool on_each = cpu < 0 && needs_each_cpu(set, first, end);
		for (size_t i = 0; !err && i < (on_each ? perf->cpus.count : 1); i++)
			err = open_group(perf, set, subject, first, end,
					 on_each ? perf->cpus.items[i] : cpu);
	}
	if (perf->running &&
	    !(set->starts_at_exec && launch_is_held(&perf->options.target->launch)))
		enable_subject(subject, true);
	return err;
}

static int open_reference(struct perf *perf, struct counter_set *set, int32_t tid)
{
	const struct target *target = perf->options.target;
	struct perf_event_attr attr = attr_for_counting();
	attr.inherit = attr.exclude_kernel = 1;
	attr.enable_on_exec = set->starts_at_exec;
	set->reference.tid = tid;
	return set->flags & LANETOP_COUNT_PER_THREAD && target->inherit
		       ? open_counter(set, &set->reference, 0,
				      &(struct encoding){ NULL,
							  PERF_TYPE_SOFTWARE,
							  { PERF_COUNT_SW_TASK_CLOCK },
							  1,
							  "" },
				      -1, attr, &(int){ -1 })
		       : 0;
}

/* With `of_new_roots`, only on processes that nothing has told of yet. */
static int open_on_threads(struct perf *perf, struct counter_set *set, bool of_new_roots)
{
	struct target *target = perf->options.target;
	task_list tasks = { 0 };
	int err = target_list(target, &tasks);
	VEC_EACH(task, &tasks) {
		if (err || map_find(&set->subjects, pair_key((uint32_t)task->tid, (uint32_t)-1)) ||
		    (of_new_roots && map_find(&target->processes, (uint32_t)task->pid)))
			continue;
		err = open_subject(perf, set, task->tid, -1);
		if (!err && !set->is_started)
			err = open_reference(perf, set, task->tid);
		if (err == -EACCES || err == -EPERM)
			perf_note(perf, LANETOP_ROLE_COUNT,
				  "Other users' processes are not counted; %s.",
				  system_root_remedy());
		if (err == -ESRCH || err == -EACCES || err == -EPERM)
			err = 0;
	}
	VEC_FREE(&tasks);
	return err;
}

int counting_start(struct perf *perf, const void *owner, uint32_t flags, struct error *error)
{
	const struct target *target = perf->options.target;
	struct counter_set *set = add_set(perf, owner);
	if (!set)
		return error_no_memory(error);
	set->flags = flags | (perf->options.sampled_cpus ? LANETOP_COUNT_PER_CPU : 0);
	set->starts_at_exec = perf->options.starts_at_exec && launch_is_held(&target->launch);
	set->is_on_cpus = counts_whole_cpus(perf) && !(flags & LANETOP_COUNT_PER_THREAD);
	set->opened_ns = clock_now_ns();
	if (set->is_on_cpus && target->scope == SCOPE_CGROUP) {
		set->cgroup_fd =
			open(buffer_text(&target->cgroup), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct perf_event_attr attr = attr_dummy();
		int fd = attr_open_in(&attr, set->cgroup_fd, sched_getcpu(), -1,
				      PERF_FLAG_PID_CGROUP);
		/* Of version 1, only one hierarchy can be counted by. */
		set->is_on_cpus = fd >= 0;
		file_close(fd >= 0 ? &fd : &set->cgroup_fd);
	}
	if (target->scope != SCOPE_TREE && !set->is_on_cpus && !(flags & LANETOP_COUNT_PER_THREAD))
		perf_note(perf, LANETOP_ROLE_COUNT,
			  "Whole CPUs cannot be counted here, so the counts are of the processes "
			  "that were there at the start, and of what they started; --per-thread "
			  "also finds those that enter from outside.");
	int err = set->is_on_cpus ? 0 : open_on_threads(perf, set, false);
	for (size_t i = 0; !err && set->is_on_cpus && i < perf->cpus.count; i++)
		err = open_subject(perf, set, -1, perf->cpus.items[i]);
	enable_subject(&set->reference, perf->running);
	set->is_started = true;
	return err ? error_set(error, err, "cannot open the counters: %s; %s", strerror(-err),
			       err == -EMFILE ? "raise ulimit -n, or count fewer events or threads"
					      : "choose from `lanetop list events`")
		   : 0;
}

static void note_failure(struct perf *perf, int err)
{
	if (err)
		perf_note(perf, LANETOP_ROLE_COUNT,
			  "Some new threads or CPUs are not counted (%s); raise ulimit -n.",
			  strerror(-err));
}

/* The kernel tells of a thread only 100 ms later, and adds inherited counts to the parent's. */
int64_t counting_follow(struct perf *perf, int64_t now_ns)
{
	int64_t next_ns = INT64_MAX;
	VEC_EACH(entry, &perf->counter_sets) {
		struct counter_set *set = *entry;
		if (!(set->flags & LANETOP_COUNT_PER_THREAD) || !perf->running ||
		    !perf->options.target->inherit)
			continue;
		if (now_ns >= set->follow_ns) {
			int64_t before_ns = clock_thread_cpu_ns();
			int64_t newest_id = procfs_newest_id();
			/* A thread has its id a moment before /proc lists it. */
			bool is_new = !newest_id || newest_id != set->newest_id;
			if (is_new || set->looks_again)
				note_failure(perf, open_on_threads(perf, set, false));
			set->newest_id = newest_id;
			set->looks_again = is_new;
			/* The first look reads every process, so one dear look says nothing yet. */
			int64_t cost_ns = clock_thread_cpu_ns() - before_ns;
			set->follow_ns =
				now_ns + MAX(FOLLOW_PERIOD_NS,
					     MIN(cost_ns, set->follow_cost_ns) * FOLLOW_DUTY);
			set->follow_cost_ns = cost_ns;
		}
		next_ns = MIN(next_ns, set->follow_ns);
	}
	return next_ns;
}

void counting_attach_new(struct perf *perf)
{
	VEC_EACH(set, &perf->counter_sets)
		if ((*set)->is_started && !(*set)->is_on_cpus)
			note_failure(perf, open_on_threads(perf, *set, true));
}

void counting_reopen_on_cpu(struct perf *perf, int cpu)
{
	VEC_EACH(set, &perf->counter_sets) {
		struct subject *dead =
			map_pointer(&(*set)->subjects, pair_key((uint32_t)-1, (uint32_t)cpu));
		if (!dead)
			continue;
		subject_read(*set, dead);
		subject_free(dead);
		free(dead);
		map_remove(&(*set)->subjects, pair_key((uint32_t)-1, (uint32_t)cpu));
		note_failure(perf, open_subject(perf, *set, -1, cpu));
	}
}

void counting_enable(struct perf *perf, bool enable)
{
	VEC_EACH(entry, &perf->counter_sets) {
		struct counter_set *set = *entry;
		if (set->starts_at_exec && launch_is_held(&perf->options.target->launch))
			continue;
		MAP_EACH(slot, &set->subjects)
			enable_subject(slot->pointer, enable);
		enable_subject(&set->reference, enable);
	}
}

void subject_free(struct subject *subject)
{
	VEC_EACH(counter, &subject->counters)
		close(counter->fd);
	VEC_FREE(&subject->counters);
	file_close(&subject->clock_fd);
}

void counting_close(struct perf *perf, const void *owner)
{
	for (size_t i = perf->counter_sets.count; i--;) {
		struct counter_set *set = perf->counter_sets.items[i];
		if (owner && set->owner != owner)
			continue;
		MAP_EACH(slot, &set->subjects) {
			subject_free(slot->pointer);
			free(slot->pointer);
		}
		MAP_EACH(slot, &set->places)
			free(slot->pointer);
		subject_free(&set->reference);
		map_free(&set->subjects);
		map_free(&set->places);
		VEC_FREE(&set->events);
		file_close(&set->cgroup_fd);
		free(set);
		VEC_REMOVE(&perf->counter_sets, i, 1);
	}
	if (!perf->counter_sets.count)
		VEC_FREE(&perf->counter_sets);
}
