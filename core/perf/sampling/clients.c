/* Matches the plugins' requests with events. Each costs the target, so none is opened twice. */
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "perf/sampling/source.h"

/* Sampled events are not shared: each has a count, and a rate, of its own. */
static struct event *find_twin(const struct perf *perf, const struct event *wanted)
{
	const uint32_t scope = LANETOP_PERF_WANT_ALL_TASKS | LANETOP_PERF_NO_INTERRUPTS;
	VEC_EACH(entry, &perf->events) {
		struct event *event = *entry;
		if ((event->tracepoint || event->asked.context_switch) &&
		    event->stream == wanted->stream &&
		    event->request.stack == wanted->request.stack &&
		    event->request.most_per_second == wanted->request.most_per_second &&
		    !((event->request.flags ^ wanted->request.flags) & scope) &&
		    memcmp(&event->asked, &wanted->asked, sizeof(wanted->asked)) == 0)
			return event;
	}
	return NULL;
}

int events_add(struct perf *perf, struct event wanted, struct event **out, uint32_t *result_flags,
	       struct error *error)
{
	struct event *event = VEC_RESERVE(&perf->events, 1) ? malloc(sizeof(*event)) : NULL;
	if (!event)
		return error_no_memory(error);
	*event = wanted;
	int err = event_configure(event, result_flags, error);
	if (event->stream == STREAM_TASKS)
		event->attr.mmap = event->attr.mmap2 = event->attr.comm = event->attr.comm_exec =
			event->attr.task = 1;
	event->asked = event->attr;
	event->credit = event->request.most_per_second;
	*out = err ? NULL : find_twin(perf, event);
	if (!err && !*out)
		err = event_attach(perf, event, error);
	if (err || *out) {
		event_free(perf, event);
		return err;
	}
	event->request.event = NULL; /* it was the caller's */
	*out = perf->events.items[perf->events.count++] = event;
	if (!event->attr.enable_on_exec && (perf->running || event->stream == STREAM_TASKS))
		event_enable(event, true);
	return 0;
}

/* If the trace buffer is no way either, perf's refusal has the better remedy. */
static int add_sampled(struct perf *perf, struct event wanted, struct event **out,
		       uint32_t *result_flags, struct error *error)
{
	const char *name = wanted.request.event;
	if (strcmp(name, EVENT_OF_MARKERS) == 0)
		return traced_add(perf, name, out, error);
	int err = events_add(perf, wanted, out, result_flags, error);
	if (err != -EACCES || wanted.stream != STREAM_EVENTS ||
	    !traced_can_serve(&wanted.request) ||
	    traced_add(perf, name, out, &(struct error){ 0 }) != 0)
		return err;
	error->text[0] = '\0';
	return 0;
}

int perf_open(struct perf *perf, void *owner, const struct lanetop_perf_request *request,
	      struct lanetop_perf_result *result, struct error *error)
{
	static const enum stream streams[] = { [LANETOP_STREAM_EVENTS] = STREAM_EVENTS,
					       [LANETOP_STREAM_SAMPLES] = STREAM_SAMPLES,
					       [LANETOP_STREAM_SPARE] = STREAM_SPARE };
	if (!request->callback || request->stream >= COUNT_OF(streams) ||
	    request->stack > LANETOP_STACK_DWARF)
		return error_set(
			error, -EINVAL,
			"the plugin's request for a perf event is malformed; update the plugin");
	struct client client = { ++perf->last_client, owner, *request, NULL, NULL };
	struct event samples = { .request = *request, .stream = streams[request->stream] };
	struct event switches = { .request.flags = request->flags & (LANETOP_PERF_WANT_SWITCHES |
								     LANETOP_PERF_WANT_ALL_TASKS),
				  .stream = samples.stream };
	samples.request.flags &= ~LANETOP_PERF_WANT_SWITCHES;
	int err = request->event
			  ? add_sampled(perf, samples, &client.sampled, &result->flags, error)
			  : 0;
	if (!err && request->flags & LANETOP_PERF_WANT_SWITCHES)
		err = events_add(perf, switches, &client.switches, &result->flags, error);
	if (!err && !VEC_PUSH(&perf->clients, client))
		err = error_no_memory(error);
	if (perf->reach != REACH_THREADS || (client.sampled && client.sampled->traced))
		result->flags |= LANETOP_PERF_NO_COUNT;
	if (!err && perf->reach == REACH_BUSY && client.sampled && !client.sampled->traced)
		perf_note(
			perf, LANETOP_ROLE_SAMPLE,
			"Only your own threads are sampled, each from when it is seen to be busy, "
			"and the rest is [unsampled]; %s.",
			system_root_remedy());
	const struct event_code *code = client.sampled ? &client.sampled->code : NULL;
	if (!err && code && code->on[0].pmu && code->on[0].pmu->is_core &&
	    code->count < pmus_of_cores())
		perf_note(perf, LANETOP_ROLE_SAMPLE,
			  "Only some kinds of core have %s, such as %s; what runs on the others "
			  "has no samples of it.",
			  request->event, code->on[0].pmu->name);
	result->event = err ? 0 : client.id;
	clients_sweep(perf);
	return err;
}

static bool is_wanted(const struct perf *perf, const struct event *event)
{
	VEC_EACH(client, &perf->clients)
		if (client->sampled == event || client->switches == event)
			return true;
	return event->stream == STREAM_TASKS;
}

/* A plugin may close an event from inside its callback, so then it is only silenced for now. */
void clients_sweep(struct perf *perf)
{
	for (size_t i = perf->clients.count; !perf->delivering && i--;)
		if (!perf->clients.items[i].request.callback)
			VEC_REMOVE(&perf->clients, i, 1);
	for (size_t i = perf->events.count; !perf->delivering && i--;)
		if (!is_wanted(perf, perf->events.items[i])) {
			event_free(perf, perf->events.items[i]);
			VEC_REMOVE(&perf->events, i, 1);
		}
}

void perf_close(struct perf *perf, const void *owner, uint32_t event_id)
{
	if (!event_id)
		counting_close(perf, owner);
	VEC_EACH(client, &perf->clients)
		if (client->owner == owner && (!event_id || client->id == event_id))
			client->request.callback = NULL;
	clients_sweep(perf);
}

static const struct event *find_event(const struct perf *perf, uint32_t id)
{
	VEC_EACH(client, &perf->clients)
		if (client->id == id)
			return client->sampled;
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
