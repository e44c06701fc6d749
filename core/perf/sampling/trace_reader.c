/*
 * Tracepoints from the kernel's trace buffer: markers, which perf events never give, and others
 * where perf refuses them. They are merged with the rings' records, and have no stack.
 */
#include <kbuffer.h>
#include <stdlib.h>

#include "base/system.h"
#include "perf/sampling/source.h"

/* Then the tracepoint's fields, and a record_origin whose id is the CPU's count of lost events. */
struct traced_record {
	struct perf_event_header header;
	uint32_t raw_bytes, reserved;
};

#define LONGEST_RAW_BYTES 4096

bool traced_can_serve(const struct lanetop_perf_request *request)
{
	return request->event && strchr(request->event, ':') && request->period <= 1 &&
	       request->stack == LANETOP_STACK_NONE && !(request->flags & LANETOP_PERF_WANT_CALL);
}

static int turn_on(struct perf *perf, struct event *event, struct error *error)
{
	struct trace_service *trace_service = perf->options.trace_service;
	struct buffer answer = { 0 };
	int err = trace_service_ask(trace_service, TRACE_REQUEST_ENABLE, event->traced, &answer);
	if (!err && (err = tracepoint_parse(buffer_text(&answer), &event->tracepoint)))
		trace_service_ask(trace_service, TRACE_REQUEST_DISABLE, event->traced, &answer);
	if (err)
		error_format(error, "%s", answer.size ? answer.data : strerror(-err));
	const char *app = perf->options.target->app.package;
	if (!err && system_is_android() && strcmp(event->traced, EVENT_OF_MARKERS) == 0 &&
	    trace_service_ask(trace_service, TRACE_REQUEST_CATEGORIES, app ? app : "*", &answer) !=
		    0)
		perf_note(perf, NULL,
			  "setprop failed, so apps may write no markers; run lanetop from `adb "
			  "shell`.");
	buffer_free(&answer);
	return err;
}

int traced_add(struct perf *perf, const char *name, struct event **out, struct error *error)
{
	VEC_EACH(known, &perf->events)
		if ((*known)->traced && strcmp((*known)->traced, name) == 0) {
			*out = *known;
			return 0;
		}
	struct event *event = VEC_RESERVE(&perf->events, 1) ? calloc(1, sizeof(*event)) : NULL;
	int err = event && (event->traced = strdup(name)) ? turn_on(perf, event, error)
							  : error_no_memory(error);
	if (err) {
		free(event ? event->traced : NULL);
		free(event);
		return -EACCES;
	}
	event->stream = STREAM_EVENTS;
	*out = perf->events.items[perf->events.count++] = event;
	perf->traced_events++;
	return 0;
}

void traced_remove(struct perf *perf, struct event *event)
{
	trace_service_ask(perf->options.trace_service, TRACE_REQUEST_DISABLE, event->traced,
			  &perf->pages);
	free(event->traced);
	perf->traced_events--;
}

static void add_record(struct buffer *out, const void *raw, size_t raw_bytes,
		       struct record_origin origin)
{
	size_t padded_bytes = roundup(raw_bytes, 8);
	struct traced_record record = {
		{ RECORD_TRACED, 0, (uint16_t)(sizeof(record) + padded_bytes + sizeof(origin)) },
		(uint32_t)raw_bytes,
		0
	};
	buffer_add(out, &record, sizeof(record));
	buffer_add(out, raw, raw_bytes);
	buffer_add(out, "\0\0\0\0\0\0\0", padded_bytes - raw_bytes);
	buffer_add(out, &origin, sizeof(origin));
}

static void add_page(struct kbuffer *parser, uint32_t cpu, void *page, struct buffer *out)
{
	unsigned long long time_ns;
	kbuffer_load_subbuffer(parser, page);
	int missed = kbuffer_missed_events(parser);
	for (const void *raw = kbuffer_read_event(parser, &time_ns); raw;
	     raw = kbuffer_next_event(parser, &time_ns)) {
		add_record(out, raw,
			   (size_t)CLAMP(kbuffer_event_size(parser), 0, LONGEST_RAW_BYTES),
			   (struct record_origin){ .time_ns = (int64_t)time_ns,
						   .cpu = cpu,
						   .id = (uint64_t)abs(missed) });
		missed = 0;
	}
}

/* What is later than the horizon waits for the next time. */
static void hand_over(struct buffer *waiting, struct buffer *records, int64_t horizon_ns)
{
	size_t at = 0;
	for (const struct perf_event_header *header; at < waiting->size && !waiting->failed;
	     at += header->size) {
		header = (const struct perf_event_header *)(waiting->data + at);
		if (record_origin(header).time_ns > horizon_ns)
			break;
	}
	if (records->failed)
		buffer_free(records);
	buffer_truncate(records, 0);
	records->failed = waiting->failed;
	if (waiting->failed)
		buffer_free(waiting);
	if (!at)
		return;
	buffer_add(records, waiting->data, at);
	memmove(waiting->data, waiting->data + at, waiting->size - at);
	buffer_truncate(waiting, waiting->size - at);
}

void traced_take(struct perf *perf, int64_t horizon_ns)
{
	struct buffer *pages = &perf->pages;
	struct kbuffer *parser =
		perf->traced_events ? kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE) : NULL;
	if (parser &&
	    trace_service_ask(perf->options.trace_service, TRACE_REQUEST_READ, "", pages) != 0)
		perf_note(perf, NULL,
			  "The lanetop that read the trace buffer has ended, so later markers and "
			  "wake-ups are missing.");
	struct trace_page page;
	for (size_t at = 0; parser && !pages->failed && at < pages->size; at += page.size_bytes) {
		memcpy(&page, pages->data + at, sizeof(page));
		at += sizeof(page);
		for (size_t i = 0; i < perf->cpus.count; i++)
			if ((uint32_t)perf->cpus.items[i] == page.cpu)
				add_page(parser, page.cpu, pages->data + at,
					 &perf->traced_cpus[i].waiting);
	}
	if (parser)
		kbuffer_free(parser);
	for (size_t i = 0; i < perf->cpus.count; i++) {
		perf->traced_cpus[i].waiting.failed |= pages->failed;
		hand_over(&perf->traced_cpus[i].waiting, &perf->records[perf->slots + i],
			  horizon_ns);
	}
	if (pages->failed)
		buffer_free(pages);
}

static void report_loss(struct perf *perf, int64_t from_ns, const struct record_origin *origin)
{
	struct perf_loss loss = { .from_ns = MAX(from_ns, perf->from_ns),
				  .to_ns = origin->time_ns,
				  .count = origin->id };
	for (size_t i = 0; i < perf->clients.count; i++) {
		const struct client *client = &perf->clients.items[i];
		if (!client->request.callback || !client->sampled || !client->sampled->traced)
			continue;
		if (client->owner != loss.owner) {
			loss.owner = client->owner;
			perf->options.lost(perf->options.user, &loss);
			loss.count = 0;
		}
		client->request.callback(
			client->request.user,
			&(struct lanetop_perf_record){ sizeof(struct lanetop_perf_record),
						       LANETOP_PERF_BLIND, loss.from_ns,
						       .until_ns = loss.to_ns });
	}
}

void traced_deliver(struct perf *perf, size_t cpu_index, const struct perf_event_header *header,
		    const struct record_origin *origin)
{
	const struct traced_record *traced = (const struct traced_record *)header;
	struct {
		uint16_t type, flags;
		int32_t kernel_tid;
	} common = { 0 };
	memcpy(&common, traced + 1, MIN(traced->raw_bytes, sizeof(common)));
	int64_t last_ns = perf->traced_cpus[cpu_index].last_ns;
	perf->traced_cpus[cpu_index].last_ns = origin->time_ns;
	if (origin->time_ns < perf->from_ns || origin->time_ns >= perf->to_ns)
		return;
	if (origin->id)
		report_loss(perf, last_ns, origin);
	const struct target *target = perf->options.target;
	const struct thread *thread =
		map_pointer(&target->threads_by_kernel_tid, (uint32_t)common.kernel_tid);
	struct lanetop_perf_record record = { .size = sizeof(record),
					      .type = LANETOP_PERF_SAMPLE,
					      .time_ns = origin->time_ns,
					      .weight = 1,
					      .task = thread ? thread->id : 0,
					      .tid = thread                      ? thread->tid
						     : target->in_root_namespace ? common.kernel_tid
										 : 0,
					      .cpu = origin->cpu,
					      .raw = traced + 1,
					      .raw_bytes = traced->raw_bytes };
	for (size_t i = 0; i < perf->clients.count; i++) {
		const struct client *client = &perf->clients.items[i];
		if (client->request.callback && client->sampled && client->sampled->traced &&
		    tracepoint_id(client->sampled->tracepoint) == common.type &&
		    (thread || client->request.flags & LANETOP_PERF_WANT_ALL_TASKS))
			client->request.callback(client->request.user, &record);
	}
}
