/* Opens an event on every thread and CPU of the target, and keeps up as those change. */
#include "perf/sampling/descriptors.h"

#include <sys/ioctl.h>

#include "base/system.h"
#include "target/discover.h"

#define MOST_SCANS 8
#define MOST_SENDERS 65536

/* The event on one CPU, and either on one thread and all that it starts, or on whatever runs. */
struct descriptor {
	struct descriptors *set;
	uint64_t id;
	int fd;            /* -1 once it is closed */
	bool is_duplicate; /* another descriptor gives the same records */
	size_t slot;
	uint32_t busy_thread; /* the thread's id, with ATTACHED_TO_BUSY_THREADS */
};

struct descriptors {
	struct descriptors_options options;
	VEC(struct descriptor *) list;
	bool is_enabled;
	int64_t from_ns, until_ns; /* only records of this time count */
	/* Threads appeared while the event was being opened, so some of them may have it twice. */
	bool may_duplicate;
	struct map senders;      /* if so: the descriptor that is in use for each thread and slot */
	struct map busy_threads; /* the ids of the busy threads that have the event */
};

/* A `tid` of -1 stands for whatever runs on the CPU. */
static int open_descriptor(struct descriptors *set, int32_t tid, size_t cpu_index,
			   uint32_t busy_thread)
{
	const struct descriptors_options *options = &set->options;
	const cpu_set_t *sampled_cpus = options->context->sampled_cpus;
	int cpu = options->context->cpus.items[cpu_index];
	struct perf_event_attr attr = options->config.attr;
	const struct encoding *encoding = event_code_on_cpu(&options->config.code, cpu);
	/* This kind of core may lack the event, or the user may not have chosen the CPU. */
	if ((!encoding && options->config.code.count) ||
	    (options->request.stream == STREAM_SAMPLES && sampled_cpus &&
	     !cpus_has(sampled_cpus, cpu)))
		return 0;
	if (encoding)
		encoding_apply(encoding, &attr);
	struct descriptor *descriptor = malloc(sizeof(*descriptor));
	int fd = descriptor && VEC_RESERVE(&set->list, 1) ? attr_open(&attr, tid, cpu) : -ENOMEM;
	if (fd < 0) {
		free(descriptor);
		return fd == -ENODEV ? 0 : fd; /* -ENODEV means that the CPU is offline */
	}
	size_t slot = SLOT_OF(options->request.stream, cpu_index);
	*descriptor = (struct descriptor){ set, 0, fd, false, slot, busy_thread };
	set->list.items[set->list.count++] = descriptor;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, drain_ring_fd(options->drain, slot)) != 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &descriptor->id) != 0)
		return error_code();
	/* If the kernel cannot filter, the event only gives more samples than are needed. */
	if (options->filter[0])
		ioctl(fd, PERF_EVENT_IOC_SET_FILTER, options->filter);
	if (options->program_fd >= 0)
		ioctl(fd, PERF_EVENT_IOC_SET_BPF, options->program_fd);
	if (attr.sample_stack_user)
		drain_describe(options->drain, descriptor->id, attr.sample_type);
	if (set->is_enabled)
		event_fd_enable(fd, true);
	return map_set_pointer(options->index, descriptor->id, descriptor) ? 0 : -ENOMEM;
}

static void close_descriptor(struct descriptors *set, size_t at)
{
	struct descriptor *descriptor = set->list.items[at];
	map_remove(set->options.index, descriptor->id);
	drain_describe(set->options.drain, descriptor->id, 0);
	file_close(&descriptor->fd);
	free(descriptor);
	set->list.items[at] = set->list.items[--set->list.count];
}

static int open_on_each_cpu(struct descriptors *set, int32_t tid, uint32_t busy_thread)
{
	int err = 0;
	for (size_t i = 0; !err && i < set->options.context->cpus.count; i++)
		err = open_descriptor(set, tid, i, busy_thread);
	return err;
}

/*
 * Opens the event on the threads that are not in `seen`, and returns how many there were. A thread
 * that has just ended, or has changed its user, is skipped.
 */
static ssize_t scan_threads(struct descriptors *set, struct map *seen, bool only_new_roots,
			    int *refusal)
{
	struct target *target = set->options.context->target;
	SCOPED_VEC task_list tasks = { 0 };
	int err = target_list(target, &tasks);
	size_t before = seen->count;
	VEC_EACH(task, &tasks) {
		if (err || map_find(seen, (uint32_t)task->tid) ||
		    (only_new_roots && map_find(&target->processes, (uint32_t)task->pid)))
			continue;
		err = map_insert(seen, (uint32_t)task->tid) ? open_on_each_cpu(set, task->tid, 0)
							    : -ENOMEM;
		if (err == -EACCES || err == -EPERM)
			*refusal = err;
		if (err == -ESRCH || err == *refusal)
			err = 0;
	}
	return err ? err : (ssize_t)(seen->count - before);
}

/*
 * A thread that starts during a scan may or may not have inherited the event, so the scan is
 * repeated until it finds no new thread.
 */
static int open_on_threads(struct descriptors *set, bool only_new_roots)
{
	const struct perf_context *context = set->options.context;
	bool held = launch_is_held(&context->target->launch);
	set->options.config.attr.inherit = context->target->inherit;
	set->options.config.attr.enable_on_exec =
		held && (context->starts_at_exec || set->options.request.stream == STREAM_TASKS);

	SCOPED(map_free) struct map seen = { 0 };
	int refusal = 0;
	ssize_t found = scan_threads(set, &seen, only_new_roots, &refusal);
	for (int scans = 1; found > 0 && !held && context->target->inherit && scans < MOST_SCANS;
	     scans++) {
		found = scan_threads(set, &seen, only_new_roots, &refusal);
		set->may_duplicate |= found > 0;
	}
	return found < 0 ? (int)found : set->list.count ? 0 : refusal;
}

/* One entry without a descriptor stands for the tracer on all CPUs. */
static int open_on_tracer(struct descriptors *set)
{
	uint64_t id;
	int err = switch_tracer_attach(set->options.tracer, &id);
	if (err)
		return err;
	struct descriptor *descriptor = NEW(struct descriptor, set, id, .fd = -1);
	if (!descriptor || !VEC_PUSH(&set->list, descriptor)) {
		free(descriptor);
		return -ENOMEM;
	}
	return map_set_pointer(set->options.index, id, descriptor) ? 0 : -ENOMEM;
}

int descriptors_open(const struct descriptors_options *options, struct descriptors **out)
{
	struct descriptors *set =
		NEW(struct descriptors, .options = *options, .until_ns = INT64_MAX);
	if (!set)
		return -ENOMEM;
	int err = 0;
	if (options->tracer)
		err = open_on_tracer(set);
	else if (options->context->attachment != ATTACHED_TO_BUSY_THREADS)
		err = set->options.is_on_whole_cpus ? open_on_each_cpu(set, -1, 0)
						    : open_on_threads(set, false);
	if (err)
		descriptors_close(set);
	else
		*out = set;
	return err;
}

void descriptors_close(struct descriptors *set)
{
	if (!set)
		return;
	if (set->options.tracer)
		descriptors_enable(set, false);
	while (set->list.count)
		close_descriptor(set, 0);
	VEC_FREE(&set->list);
	map_free(&set->senders);
	map_free(&set->busy_threads);
	free(set);
}

void descriptors_enable(struct descriptors *set, bool enable)
{
	if (!set)
		return;
	set->is_enabled = enable;
	if (enable && set->options.config.attr.enable_on_exec &&
	    launch_is_held(&set->options.context->target->launch))
		return; /* the kernel enables them at the command's exec */
	VEC_EACH(entry, &set->list)
		if (set->options.tracer)
			switch_tracer_enable(set->options.tracer, (*entry)->id, enable);
		else
			event_fd_enable((*entry)->fd, enable);
}

void descriptors_begin(struct descriptors *set, int64_t from_ns)
{
	if (set)
		set->from_ns = from_ns;
}

void descriptors_retire(struct descriptors *set, int64_t until_ns, uint64_t *count,
			struct map *lost)
{
	set->until_ns = until_ns;
	VEC_EACH(entry, &set->list) {
		uint64_t values[2] = { 0 };
		if ((*entry)->fd >= 0 && read((*entry)->fd, values, sizeof(values)) > 0 &&
		    values[1])
			map_set_number(lost, (*entry)->slot,
				       map_number(lost, (*entry)->slot) + values[1]);
		*count += values[0];
		file_close(&(*entry)->fd);
	}
}

int64_t descriptors_until_ns(const struct descriptors *set)
{
	return set->until_ns;
}

bool descriptors_count_at(const struct descriptors *set, int64_t time_ns)
{
	return set && time_ns >= set->from_ns && time_ns < set->until_ns;
}

const struct descriptors_options *descriptors_options_of(const struct descriptors *set)
{
	return &set->options;
}

int descriptors_add_new_roots(struct descriptors *set)
{
	if (!set || set->options.context->attachment != ATTACHED_TO_THREADS ||
	    set->options.is_on_whole_cpus)
		return 0;
	/* A new root may be a child that has inherited the event, but whose birth is unread. */
	set->may_duplicate = true;
	return open_on_threads(set, true);
}

void descriptors_reopen_on_cpu(struct descriptors *set, size_t cpu_index)
{
	if (!set || !set->options.is_on_whole_cpus || set->options.tracer)
		return;
	for (size_t i = set->list.count; i--;)
		if (set->list.items[i]->slot == SLOT_OF(set->options.request.stream, cpu_index))
			close_descriptor(set, i);
	open_descriptor(set, -1, cpu_index, 0);
}

bool descriptors_has_thread(const struct descriptors *set, const struct thread *thread)
{
	return map_find(&set->busy_threads, thread->id);
}

int descriptors_add_thread(struct descriptors *set, const struct thread *thread)
{
	bool fits = map_insert(&set->busy_threads, thread->id);
	return fits ? open_on_each_cpu(set, thread->tid, thread->id) : -ENOMEM;
}

void descriptors_drop_idle_threads(struct descriptors *set, int64_t busy_since_ns)
{
	for (size_t i = set->list.count; i--;) {
		uint32_t id = set->list.items[i]->busy_thread;
		const struct thread *thread =
			map_pointer(&set->options.context->target->threads_by_id, id);
		if (thread && thread->busy_ns >= busy_since_ns)
			continue;
		map_remove(&set->busy_threads, id);
		close_descriptor(set, i);
	}
}

/*
 * If one thread's records come from two descriptors on one CPU, the later descriptor is closed.
 * Every thread that has inherited the later one has inherited the earlier one too.
 */
static void close_if_duplicate(struct descriptor *descriptor, int32_t tid)
{
	struct descriptors *set = descriptor->set;
	const struct thread *thread = target_thread(set->options.context->target, tid);
	if (set->senders.count > MOST_SENDERS)
		map_free(&set->senders);
	uint64_t key = thread ? pair_key(thread->id, (uint32_t)descriptor->slot) : 0;
	struct map_slot *slot = thread ? map_insert(&set->senders, key) : NULL;
	struct descriptor *other = slot ? slot->pointer : NULL;
	if (other && other != descriptor && !other->is_duplicate) {
		struct descriptor *later = other->id > descriptor->id ? other : descriptor;
		later->is_duplicate = true;
		file_close(&later->fd);
	}
	if (slot && !descriptor->is_duplicate)
		slot->pointer = descriptor;
}

const struct descriptors_options *descriptors_find(const struct map *index,
						   const struct record_origin *origin)
{
	struct descriptor *descriptor = map_pointer(index, origin->id);
	if (!descriptor || !descriptors_count_at(descriptor->set, origin->time_ns))
		return NULL;
	if (!descriptor->is_duplicate && descriptor->set->may_duplicate)
		close_if_duplicate(descriptor, origin->tid);
	return descriptor->is_duplicate ? NULL : &descriptor->set->options;
}

int descriptors_read(const struct descriptors *set, const size_t *slot, uint64_t *count,
		     uint64_t *lost)
{
	if (!set)
		return 0;
	VEC_EACH(entry, &set->list) {
		uint64_t values[2] = { 0 };
		if ((*entry)->fd < 0 || (slot && (*entry)->slot != *slot))
			continue;
		if (read((*entry)->fd, values, sizeof(values)) < 0)
			return error_code();
		*count += values[0];
		*lost += values[1];
	}
	return 0;
}
