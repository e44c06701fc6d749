/* Matches the requests of plugins with events, and calls the plugins back. */
#include "perf/sampling/clients.h"

#include "base/system.h"

/* The flags of a request that also apply to its switch records. */
#define SWITCH_FLAGS                                                                        \
	(LANETOP_PERF_WANT_SWITCHES | LANETOP_PERF_WANT_ALL_TASKS | LANETOP_PERF_MAY_SKIP | \
	 LANETOP_PERF_MAY_MOVE)

struct client {
	uint32_t id;
	uint32_t owner;
	struct lanetop_perf_request request; /* the callback is NULL once the client is closed */
	struct event *sampled, *switches;
	const struct tracepoint *traced; /* replaces `sampled` if the trace buffer is used */
};

struct clients {
	const struct perf_context *context;
	struct events *events;
	struct trace_reader *trace_reader;
	VEC(struct client) list;
	uint32_t last_id;
	bool is_delivering;
};

struct clients *clients_new(const struct perf_context *context, struct events *events,
			    struct trace_reader *trace_reader)
{
	return NEW(struct clients, context, events, .trace_reader = trace_reader);
}

static void release(struct clients *clients, const struct client *client)
{
	events_release(clients->events, client->sampled, client->request.flags);
	events_release(clients->events, client->switches, client->request.flags & SWITCH_FLAGS);
	trace_reader_release(clients->trace_reader, client->traced);
}

void clients_free(struct clients *clients)
{
	if (clients)
		VEC_FREE(&clients->list);
	free(clients);
}

static bool trace_buffer_can_serve(const struct lanetop_perf_request *request)
{
	return request->stream == STREAM_EVENTS && strchr(request->event, ':') &&
	       request->period <= 1 && request->stack == LANETOP_STACK_NONE &&
	       !(request->flags & LANETOP_PERF_WANT_CALL);
}

/*
 * If perf and the trace buffer both refuse, perf's refusal is reported: it has the better remedy.
 */
static int open_sampled(struct clients *clients, struct client *client, uint32_t *result_flags,
			struct error *error)
{
	struct lanetop_perf_request request = client->request;
	request.flags &= ~LANETOP_PERF_WANT_SWITCHES;
	if (strcmp(request.event, EVENT_OF_MARKERS) == 0)
		return trace_reader_open(clients->trace_reader, request.event, &client->traced,
					 error);
	int err = events_open(clients->events, &request, &client->sampled, result_flags, error);
	if (err != -EACCES || !trace_buffer_can_serve(&request) ||
	    trace_reader_open(clients->trace_reader, request.event, &client->traced,
			      &(struct error){ 0 }) != 0)
		return err;
	error->text[0] = '\0';
	return 0;
}

int clients_open(struct clients *clients, uint32_t owner,
		 const struct lanetop_perf_request *request, struct lanetop_perf_result *result,
		 struct error *error)
{
	if (!request->callback || request->stream > STREAM_SPARE ||
	    request->stack > LANETOP_STACK_DWARF)
		return error_set(
			error, -EINVAL,
			"the plugin's request for a perf event is malformed; update the plugin");
	struct client client = { ++clients->last_id, owner, .request = *request };
	struct lanetop_perf_request switches = { .flags = request->flags & SWITCH_FLAGS,
						 .stream = request->stream };
	int err = request->event ? open_sampled(clients, &client, &result->flags, error) : 0;
	if (!err && request->flags & LANETOP_PERF_WANT_SWITCHES)
		err = events_open(clients->events, &switches, &client.switches, &result->flags,
				  error);
	if (!err && !VEC_PUSH(&clients->list, client))
		err = error_no_memory(error);
	if (clients->context->attachment != ATTACHED_TO_THREADS || client.traced)
		result->flags |= LANETOP_PERF_NO_COUNT;
	if (err)
		release(clients, &client);
	else if (clients->context->attachment == ATTACHED_TO_BUSY_THREADS && client.sampled)
		perf_note(clients->context, LANETOP_ROLE_SAMPLE,
			  "Only your own threads are sampled, each from when it is seen to be "
			  "busy, and the rest is [unsampled]; %s.",
			  system_root_remedy());
	result->event = err ? 0 : client.id;
	return err;
}

bool clients_can_wait(const struct clients *clients)
{
	VEC_EACH(client, &clients->list)
		if (!(client->request.flags & LANETOP_PERF_MAY_WAIT) || client->traced)
			return false;
	return true;
}

void clients_set_delivering(struct clients *clients, bool is_delivering)
{
	clients->is_delivering = is_delivering;
	for (size_t i = clients->list.count; !is_delivering && i--;)
		if (!clients->list.items[i].request.callback) {
			release(clients, &clients->list.items[i]);
			VEC_REMOVE(&clients->list, i, 1);
		}
}

void clients_close(struct clients *clients, uint32_t owner, uint32_t id)
{
	VEC_EACH(client, &clients->list)
		if (client->owner == owner && (!id || client->id == id))
			client->request.callback = NULL;
	clients_set_delivering(clients, clients->is_delivering);
}

int clients_field(const struct clients *clients, uint32_t id, const char *name,
		  struct lanetop_perf_field *field)
{
	VEC_EACH(client, &clients->list) {
		const struct tracepoint *tracepoint =
			client->sampled ? event_tracepoint(client->sampled) : client->traced;
		if (client->id == id && tracepoint)
			return tracepoint_field(tracepoint, name, &field->offset, &field->bytes)
				       ? 0
				       : -ENOENT;
	}
	return -EINVAL;
}

int clients_count(const struct clients *clients, uint32_t id, uint64_t *count)
{
	*count = 0;
	VEC_EACH(client, &clients->list)
		if (client->id == id && (client->sampled || client->traced))
			return client->sampled
				       ? event_count(clients->events, client->sampled, count)
				       : 0;
	return -EINVAL;
}

int clients_set_rate(const struct clients *clients, uint32_t id, uint32_t most_per_second)
{
	VEC_EACH(client, &clients->list)
		if (client->id == id && client->sampled) {
			event_set_rate(client->sampled, most_per_second);
			return 0;
		}
	return -EINVAL;
}

static bool has_stream(const struct client *client, enum stream stream)
{
	return stream == STREAM_TRACE_BUFFER
		       ? client->traced != NULL
		       : client->request.stream == stream && (client->sampled || client->switches);
}

/* These loops go by index, because a callback that opens a client can move the list. */
void clients_deliver_traced(struct clients *clients, const struct perf_event_header *header,
			    const struct record_origin *origin)
{
	struct lanetop_perf_record record;
	uint64_t id = trace_reader_decode(clients->context->target, header, origin, &record);
	for (size_t i = 0; i < clients->list.count; i++) {
		const struct client *client = &clients->list.items[i];
		if (client->request.callback && client->traced &&
		    tracepoint_id(client->traced) == id &&
		    (record.task || client->request.flags & LANETOP_PERF_WANT_ALL_TASKS))
			client->request.callback(client->request.user, &record);
	}
}

void clients_deliver(struct clients *clients, const struct perf_event_header *header,
		     const struct record_origin *origin)
{
	struct decoded decoded;
	events_decode(clients->events, header, origin, &decoded);
	for (size_t at = 0; at < decoded.count; at++)
		for (size_t i = 0; i < clients->list.count; i++) {
			const struct client *client = &clients->list.items[i];
			const struct event *event = decoded.events[at];
			if (client->request.callback &&
			    (client->sampled == event || client->switches == event))
				client->request.callback(client->request.user,
							 &decoded.records[at]);
		}
}

void clients_broadcast(struct clients *clients, const enum stream *stream, uint32_t flags,
		       struct lanetop_perf_record record)
{
	record.size = sizeof(record);
	for (size_t i = 0; i < clients->list.count; i++) {
		const struct client *client = &clients->list.items[i];
		if (client->request.callback && (!stream || has_stream(client, *stream)) &&
		    (client->request.flags & flags) == flags)
			client->request.callback(client->request.user, &record);
	}
}

/*
 * The kernel counts losses by ring, and not by event. So every owner is told the time of the loss,
 * but only the first one is given the count.
 */
void clients_report_loss(const struct clients *clients, enum stream stream, struct perf_loss loss)
{
	VEC_EACH(client, &clients->list) {
		if (!has_stream(client, stream) || client->owner == loss.owner)
			continue;
		loss.owner = client->owner;
		clients->context->lost(clients->context->user, &loss);
		loss.count = 0;
	}
}
