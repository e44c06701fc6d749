#include "perf/perf.h"

#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "perf/source.h"

static int add_event(struct perf *perf, const struct event *wanted,
		     struct lanetop_perf_result *result, struct error *error)
{
	struct event *event = VEC_RESERVE(&perf->events, 1) ? malloc(sizeof(*event)) : NULL;
	if (!event)
		return error_no_memory(error);
	*event = *wanted;
	int err = event_configure(event, &result->flags, error);
	if (event->stream == STREAM_TASKS)
		event->attr.mmap = event->attr.mmap2 = event->attr.comm = event->attr.comm_exec =
			event->attr.task = 1;
	if (!err)
		err = event_attach(perf, event, error);
	if (err) {
		event_free(perf, event);
		return err;
	}
	event->request.event = NULL; /* it was the caller's */
	result->event = event->id = ++perf->last_event;
	perf->events.items[perf->events.count++] = event;
	if (!event->attr.enable_on_exec && (perf->running || event->stream == STREAM_TASKS))
		event_enable(event, true);
	return 0;
}

static int allocate(struct perf *perf)
{
	cpu_set_t online;
	cpus_online(&online);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (cpus_has(&online, cpu) && !VEC_PUSH(&perf->cpus, cpu))
			return -ENOMEM;
	if (!perf->cpus.count)
		return -ENODEV;
	size_t slots = STREAM_COUNT * perf->cpus.count;
	perf->channels = calloc(slots, sizeof(*perf->channels));
	perf->records = calloc(slots, sizeof(*perf->records));
	if (!perf->channels || !perf->records)
		return -ENOMEM;
	perf->slots = slots;
	return drain_new(slots, &perf->drain);
}

int perf_new(const struct perf_options *options, struct perf **out, struct error *error)
{
	struct perf *perf = calloc(1, sizeof(*perf));
	if (!perf)
		return error_no_memory(error);
	perf->options = *options;
	int err = allocate(perf);
	if (err)
		error_format(error, "cannot set up perf events: %s", strerror(-err));
	else
		err = add_event(perf, &(struct event){ .stream = STREAM_TASKS },
				&(struct lanetop_perf_result){ 0 }, error);
	if (err)
		perf_free(perf);
	else
		*out = perf;
	return err;
}

void perf_free(struct perf *perf)
{
	if (!perf)
		return;
	VEC_EACH(event, &perf->events)
		event_free(perf, *event);
	drain_free(perf->drain);
	for (size_t i = 0; i < perf->slots; i++) {
		ring_close(&perf->channels[i].ring);
		buffer_free(&perf->records[i]);
	}
	free(perf->channels);
	free(perf->records);
	VEC_FREE(&perf->events);
	VEC_FREE(&perf->cpus);
	map_free(&perf->descriptors);
	free(perf);
}

int perf_open(struct perf *perf, void *owner, const struct lanetop_perf_request *request,
	      struct lanetop_perf_result *result, struct error *error)
{
	if (!request->callback || request->stream > LANETOP_STREAM_SAMPLES ||
	    request->stack > LANETOP_STACK_DWARF)
		return error_set(
			error, -EINVAL,
			"the plugin's request for a perf event is malformed; update the plugin");
	struct event wanted = { .owner = owner,
				.request = *request,
				.stream = request->stream == LANETOP_STREAM_SAMPLES
						  ? STREAM_SAMPLES
						  : STREAM_EVENTS };
	return add_event(perf, &wanted, result, error);
}

/* A plugin may close an event from inside its callback, so then it is only silenced for now. */
void perf_close(struct perf *perf, const void *owner, uint32_t event_id)
{
	for (size_t i = perf->events.count; i--;) {
		struct event *event = perf->events.items[i];
		if (event->owner != owner || (event_id && event->id != event_id))
			continue;
		if (perf->delivering) {
			event->request.callback = NULL;
			VEC_EACH(descriptor, &event->descriptors)
				file_close(&(*descriptor)->fd);
		} else {
			event_free(perf, event);
			VEC_REMOVE(&perf->events, i, 1);
		}
	}
}

static const struct event *find_event(const struct perf *perf, uint32_t id)
{
	VEC_EACH(event, &perf->events)
		if ((*event)->id == id)
			return *event;
	return NULL;
}

int perf_field(struct perf *perf, uint32_t event_id, const char *name,
	       struct lanetop_perf_field *field)
{
	const struct event *event = find_event(perf, event_id);
	if (!event || !event->tracepoint)
		return -EINVAL;
	return tracepoint_field(event->tracepoint, name, &field->offset, &field->bytes) ? 0
											: -ENOENT;
}

int perf_count(struct perf *perf, uint32_t event_id, uint64_t *count)
{
	const struct event *event = find_event(perf, event_id);
	uint64_t lost = 0;
	*count = 0;
	return event ? event_read(event, NULL, count, &lost) : -EINVAL;
}

int64_t perf_resume(struct perf *perf)
{
	bool held = launch_is_held(&perf->options.target->launch);
	VEC_EACH(event, &perf->events)
		if ((*event)->stream != STREAM_TASKS && !(held && (*event)->attr.enable_on_exec))
			event_enable(*event, true);
	perf->running = true;
	perf->to_ns = INT64_MAX;
	return perf->from_ns = clock_now_ns();
}

int64_t perf_pause(struct perf *perf)
{
	perf->running = false;
	perf->to_ns = clock_now_ns();
	VEC_EACH(event, &perf->events)
		if ((*event)->stream != STREAM_TASKS)
			event_enable(*event, false);
	return perf->to_ns;
}

int perf_fd(const struct perf *perf)
{
	return drain_fd(perf->drain);
}
