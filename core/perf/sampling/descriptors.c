/* Opens an event on every thread and CPU of the target. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/system.h"
#include "perf/sampling/source.h"
#include "target/permission.h"

#define MOST_SCANS 8

/* Returns the smallest size among the stream's rings. */
static ssize_t open_rings(struct perf *perf, enum stream stream)
{
	static const size_t largest_bytes[STREAM_COUNT] = { [STREAM_EVENTS] = 512,
							    [STREAM_SAMPLES] = 64 * KIB,
							    [STREAM_SPARE] = 64 * KIB,
							    [STREAM_TASKS] = 1024 };
	size_t size_bytes = ring_budget_bytes(stream, perf->cpus.count);
	for (size_t i = 0; i < perf->cpus.count; i++) {
		size_t slot = perf_slot(perf, stream, i);
		struct ring *ring = &perf->channels[slot].ring;
		if (!ring->page) {
			int err = ring_open(ring, perf->cpus.items[i], size_bytes);
			if (!err)
				err = drain_add(perf->drain, slot, ring,
						MIN(largest_bytes[stream], ring->size_bytes / 4),
						stream == STREAM_SPARE);
			if (err)
				return err;
		}
		size_bytes = MIN(size_bytes, ring->size_bytes);
	}
	return (ssize_t)size_bytes;
}

static int open_descriptor(struct perf *perf, struct event *event, int32_t tid, size_t cpu_index)
{
	struct perf_event_attr attr = event->attr;
	const struct encoding *encoding =
		event_code_on_cpu(&event->code, perf->cpus.items[cpu_index]);
	if (encoding)
		encoding_apply(encoding, &attr);
	else if (event->code.count)
		return 0; /* this kind of core lacks it */
	struct descriptor *descriptor = malloc(sizeof(*descriptor));
	int fd = descriptor && VEC_RESERVE(&event->descriptors, 1)
			 ? attr_open(&attr, tid, perf->cpus.items[cpu_index])
			 : -ENOMEM;
	if (fd < 0) {
		free(descriptor);
		return fd;
	}
	*descriptor = (struct descriptor){ event, .fd = fd,
					   .slot = perf_slot(perf, event->stream, cpu_index) };
	event->descriptors.items[event->descriptors.count++] = descriptor;
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, perf->channels[descriptor->slot].ring.fd) != 0 ||
	    ioctl(fd, PERF_EVENT_IOC_ID, &descriptor->id) != 0)
		return error_code();
	/* A kernel that cannot filter only gives more samples. */
	if (event->tracepoint && event->request.flags & LANETOP_PERF_NO_INTERRUPTS)
		ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "!(common_flags & 0x18)");
	if (event->attr.sample_stack_user)
		drain_describe(perf->drain, descriptor->id, event->attr.sample_type);
	return map_set_pointer(&perf->descriptors, descriptor->id, descriptor) ? 0 : -ENOMEM;
}

static int open_if_chosen(struct perf *perf, struct event *event, int32_t tid, size_t cpu_index)
{
	const cpu_set_t *chosen =
		event->stream == STREAM_SAMPLES ? perf->options.sampled_cpus : NULL;
	int err = !chosen || cpus_has(chosen, perf->cpus.items[cpu_index])
			  ? open_descriptor(perf, event, tid, cpu_index)
			  : 0;
	return err == -ENODEV ? 0 : err; /* it is offline */
}

int event_open_on_cpus(struct perf *perf, struct event *event, int32_t tid)
{
	int err = 0;
	for (size_t i = 0; !err && i < perf->cpus.count; i++)
		err = open_if_chosen(perf, event, tid, i);
	if (!err && tid < 0)
		hotplug_watch(perf);
	return err;
}

static bool is_on_whole_cpus(const struct perf *perf, const struct event *event)
{
	return event->request.flags & LANETOP_PERF_WANT_ALL_TASKS || perf->reach == REACH_CPUS;
}

static void enable_from(const struct perf *perf, const struct event *event, size_t first)
{
	for (size_t i = first; i < event->descriptors.count; i++)
		descriptor_enable(event->descriptors.items[i],
				  event->stream == STREAM_TASKS ||
					  (perf->running && !event->resting));
}

void event_reopen_on_cpu(struct perf *perf, struct event *event, size_t cpu_index)
{
	if (!is_on_whole_cpus(perf, event))
		return;
	for (size_t i = event->descriptors.count; i--;)
		if (event->descriptors.items[i]->slot ==
		    perf_slot(perf, event->stream, cpu_index)) {
			descriptor_free(perf, event->descriptors.items[i]);
			VEC_REMOVE(&event->descriptors, i, 1);
		}
	size_t first = event->descriptors.count;
	open_if_chosen(perf, event, -1, cpu_index);
	enable_from(perf, event, first);
}

/* Returns how many threads were new. One that has just ended, or changed its user, is passed over.
 */
static ssize_t scan_threads(struct perf *perf, struct event *event, struct map *seen, bool only_new,
			    int *refusal)
{
	task_list tasks = { 0 };
	int err = target_list(perf->options.target, &tasks);
	size_t before = seen->count;
	VEC_EACH(task, &tasks) {
		if (err || map_find(seen, (uint32_t)task->tid) ||
		    (only_new && map_find(&perf->options.target->processes, (uint32_t)task->pid)))
			continue;
		err = map_insert(seen, (uint32_t)task->tid)
			      ? event_open_on_cpus(perf, event, task->tid)
			      : -ENOMEM;
		if (err == -EACCES || err == -EPERM)
			*refusal = err;
		if (err == -ESRCH || err == *refusal)
			err = 0;
	}
	VEC_FREE(&tasks);
	return err ? err : (ssize_t)(seen->count - before);
}

/* A thread that starts meanwhile may or may not have inherited the event, so scan until none does.
 */
static int open_on_threads(struct perf *perf, struct event *event, bool only_new)
{
	const struct target *target = perf->options.target;
	bool held = launch_is_held(&target->launch);
	event->attr.inherit = target->inherit;
	event->attr.enable_on_exec =
		held && (perf->options.starts_at_exec || event->stream == STREAM_TASKS);

	struct map seen = { 0 };
	int refusal = 0;
	ssize_t found = scan_threads(perf, event, &seen, only_new, &refusal);
	for (int scans = 1; found > 0 && !held && target->inherit && scans < MOST_SCANS; scans++) {
		found = scan_threads(perf, event, &seen, only_new, &refusal);
		event->raced |= found > 0;
	}
	map_free(&seen);
	if (found < 0)
		return (int)found;
	return event->descriptors.count ? 0 : refusal;
}

static int lack_descriptors(struct error *error)
{
	return error_set(error, -EMFILE,
			 "there are too few descriptors for an event on each thread and CPU; raise "
			 "ulimit -n, or choose threads with -t");
}

int event_attach(struct perf *perf, struct event *event, struct error *error)
{
	ssize_t ring_bytes = open_rings(perf, event->stream);
	if (ring_bytes == -EMFILE)
		return lack_descriptors(error);
	if (ring_bytes < 0)
		return error_set(error, (int)ring_bytes,
				 "cannot map a ring for perf events: %s; raise ulimit -l, or end "
				 "other profilers",
				 strerror((int)-ring_bytes));
	/* A small ring must still hold several samples. */
	uint32_t most_bytes =
		(uint32_t)ring_bytes / (event->request.stack_bytes || event->grown ? 8 : 16);
	event->attr.sample_stack_user = MIN(event->attr.sample_stack_user, most_bytes);

	if (perf->reach == REACH_BUSY)
		return follow_check(event, error);
	/* The idle task would take most of the samples, and belongs to no target. */
	event->attr.exclude_idle = perf->reach == REACH_CPUS && event->stream == STREAM_SAMPLES &&
				   event->attr.type == PERF_TYPE_SOFTWARE;
	int err = is_on_whole_cpus(perf, event) ? event_open_on_cpus(perf, event, -1)
						: open_on_threads(perf, event, false);
	if (err == -EACCES || err == -EPERM) {
		permission_explain(event->tracepoint ? PERMIT_TRACEPOINTS : PERMIT_EVENTS, -err,
				   error);
		return -EACCES;
	}
	if (err == -EMFILE || err == -ENFILE)
		return lack_descriptors(error);
	return err ? error_set(error, err, "cannot open a perf event on the target: %s",
			       strerror(-err))
		   : 0;
}

void perf_attach_new(struct perf *perf)
{
	counting_attach_new(perf);
	VEC_EACH(entry, &perf->events) {
		struct event *event = *entry;
		if (perf->reach != REACH_THREADS || is_on_whole_cpus(perf, event) || event->traced)
			continue;
		size_t first = event->descriptors.count;
		/* It may be a child whose birth has yet to be read. */
		event->raced = true;
		int err = open_on_threads(perf, event, true);
		enable_from(perf, event, first);
		if (err)
			perf_note(perf, NULL,
				  "A new process is not fully followed (%s); raise ulimit -n.",
				  strerror(-err));
	}
}

void descriptor_free(struct perf *perf, struct descriptor *descriptor)
{
	map_remove(&perf->descriptors, descriptor->id);
	drain_describe(perf->drain, descriptor->id, 0);
	file_close(&descriptor->fd);
	free(descriptor);
}

void event_free(struct perf *perf, struct event *event)
{
	VEC_EACH(descriptor, &event->descriptors)
		descriptor_free(perf, *descriptor);
	map_free(&event->followed);
	VEC_FREE(&event->descriptors);
	map_free(&event->heard);
	if (event->traced)
		traced_remove(perf, event);
	tracepoint_close(event->tracepoint);
	free(event);
}
