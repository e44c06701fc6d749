/* What is done to an event once it is open: pausing, budgets, larger copies, doubles and counts. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/system.h"
#include "perf/sampling/source.h"

#define FEWEST_CUTS 4
#define MOST_HEARD 65536

void descriptor_enable(const struct descriptor *descriptor, bool enable)
{
	if (descriptor->fd >= 0 && !descriptor->retired)
		ioctl(descriptor->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void event_enable(struct event *event, bool enable)
{
	event->resting = false;
	VEC_EACH(descriptor, &event->descriptors)
		descriptor_enable(*descriptor, enable);
}

/* Turning it on or off takes a system call for each descriptor, so it rests for a good while. */
void event_keep_to_budget(struct event *event, int64_t now_ns)
{
	double rate = event->request.most_per_second;
	event->credit = MIN(
		event->credit + rate * (double)(now_ns - event->credit_ns) / (double)SECOND, rate);
	event->credit = MAX(event->credit, -rate / 2);
	event->credit_ns = now_ns;
	if (rate == 0 || (event->resting ? event->credit < rate / 5 : event->credit > 0))
		return;
	bool rests = !event->resting;
	event_enable(event, !rests);
	event->resting = rests;
}

/* No event's size can be changed, and the old descriptors stay open for what they have counted. */
void event_grow_if_needed(struct perf *perf, struct event *event)
{
	if (event->grown || perf->reach == REACH_BUSY || event->request.stack_bytes ||
	    event->stacks_cut < FEWEST_CUTS || event->stacks_cut * 500 < event->stacks)
		return;
	size_t old_count = event->descriptors.count;
	event->grown = true;
	event->attr.sample_stack_user = LARGEST_STACK_BYTES;
	bool attached = event_attach(perf, event, &(struct error){ 0 }) == 0;
	for (size_t i = 0; i < event->descriptors.count; i++) {
		struct descriptor *descriptor = event->descriptors.items[i];
		descriptor->retired = attached == (i < old_count);
		if (descriptor->retired && descriptor->fd >= 0)
			ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
	}
	map_free(&event->heard);
	event_enable(event, true);
}

/* Whoever has the later of two descriptors has inherited the earlier one as well. */
bool event_is_double(struct descriptor *descriptor, uint32_t thread)
{
	struct event *event = descriptor->event;
	if (!event->raced || descriptor->fd < 0 || descriptor->retired)
		return descriptor->fd < 0;
	if (event->heard.count > MOST_HEARD)
		map_free(&event->heard);
	struct map_slot *slot =
		map_insert(&event->heard, pair_key(thread, (uint32_t)descriptor->slot));
	struct descriptor *other = slot ? slot->pointer : NULL;
	if (other && other != descriptor && other->fd >= 0)
		file_close(other->id > descriptor->id ? &other->fd : &descriptor->fd);
	if (slot && descriptor->fd >= 0)
		slot->pointer = descriptor;
	return descriptor->fd < 0;
}

int event_read(const struct event *event, const size_t *slot, uint64_t *count, uint64_t *lost)
{
	VEC_EACH(entry, &event->descriptors) {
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
