/* Asks the trace service for pages of the trace buffer, and turns their events into records. */
#include "perf/sampling/trace_reader.h"

#include <kbuffer.h>

#include "base/system.h"
#include "base/text.h"
#include "tracefs/tracepoints.h"

#define LONGEST_RAW_BYTES 4096

struct traced {
	char name[TRACEFS_PATH_BYTES];
	struct tracepoint *tracepoint;
	size_t users;
};

struct trace_reader {
	const struct perf_context *context;
	VEC(struct traced) traced;
	struct buffer answer;    /* the trace service's last answer */
	struct buffer waiting[]; /* by CPU: the records that are too new to be merged yet */
};

struct trace_reader *trace_reader_new(const struct perf_context *context)
{
	struct trace_reader *reader =
		calloc(1, sizeof(*reader) + context->cpus.count * sizeof(struct buffer));
	if (reader)
		reader->context = context;
	return reader;
}

void trace_reader_free(struct trace_reader *reader)
{
	if (!reader)
		return;
	for (size_t i = 0; i < reader->context->cpus.count; i++)
		buffer_free(&reader->waiting[i]);
	buffer_free(&reader->answer);
	VEC_FREE(&reader->traced);
	free(reader);
}

static int ask(struct trace_reader *reader, enum trace_request request, const char *argument)
{
	if (reader->answer.failed)
		buffer_free(&reader->answer);
	return trace_service_ask(reader->context->trace_service, request, argument,
				 &reader->answer);
}

static int turn_on(struct trace_reader *reader, struct traced *traced, struct error *error)
{
	int err = ask(reader, TRACE_REQUEST_ENABLE, traced->name);
	if (!err && (err = tracepoint_parse(buffer_text(&reader->answer), &traced->tracepoint)))
		ask(reader, TRACE_REQUEST_DISABLE, traced->name);
	if (err)
		return error_set(error, err, "%s",
				 reader->answer.size ? reader->answer.data : strerror(-err));
	const char *app = reader->context->target->app.package;
	if (system_is_phone() && strcmp(traced->name, EVENT_OF_MARKERS) == 0 &&
	    ask(reader, TRACE_REQUEST_CATEGORIES, app ? app : "*") != 0)
		perf_note(reader->context, NULL,
			  "The trace categories cannot be set, so apps may write no markers; run "
			  "lanetop from `adb shell` or `hdc shell`.");
	return 0;
}

int trace_reader_open(struct trace_reader *reader, const char *name, const struct tracepoint **out,
		      struct error *error)
{
	VEC_EACH(known, &reader->traced)
		if (strcmp(known->name, name) == 0) {
			known->users++;
			*out = known->tracepoint;
			return 0;
		}
	struct traced traced = { .users = 1 };
	text_copy(traced.name, sizeof(traced.name), name);
	if (VEC_RESERVE(&reader->traced, 1) ? turn_on(reader, &traced, error)
					    : error_no_memory(error))
		return -EACCES;
	reader->traced.items[reader->traced.count++] = traced;
	*out = traced.tracepoint;
	return 0;
}

void trace_reader_release(struct trace_reader *reader, const struct tracepoint *tracepoint)
{
	VEC_EACH(traced, &reader->traced)
		if (traced->tracepoint == tracepoint && !--traced->users) {
			ask(reader, TRACE_REQUEST_DISABLE, traced->name);
			tracepoint_close(traced->tracepoint);
			*traced = reader->traced.items[--reader->traced.count];
			return;
		}
}

/* The header's `misc` holds the size of the body without its padding. */
static void add_record(struct buffer *out, uint32_t type, const void *body, size_t body_bytes,
		       const struct record_origin *origin)
{
	size_t padded_bytes = roundup(body_bytes, 8);
	size_t size_bytes = sizeof(struct perf_event_header) + padded_bytes + sizeof(*origin);
	struct perf_event_header header = { type, (uint16_t)body_bytes, (uint16_t)size_bytes };
	buffer_add(out, &header, sizeof(header));
	buffer_add(out, body, body_bytes);
	buffer_add(out, "\0\0\0\0\0\0\0", padded_bytes - body_bytes);
	buffer_add(out, origin, sizeof(*origin));
}

static void add_page(const struct perf_context *context, struct kbuffer *parser, uint32_t cpu,
		     struct buffer *out)
{
	uint64_t id_and_lost[2] = { 0, (uint64_t)abs(kbuffer_missed_events(parser)) };
	unsigned long long time_ns;
	for (const void *raw = kbuffer_read_event(parser, &time_ns); raw;
	     raw = kbuffer_next_event(parser, &time_ns), id_and_lost[1] = 0) {
		struct record_origin origin = { .time_ns = (int64_t)time_ns, .cpu = cpu };
		if (origin.time_ns < context->from_ns || origin.time_ns >= context->to_ns)
			continue;
		if (id_and_lost[1])
			add_record(out, PERF_RECORD_LOST, id_and_lost, sizeof(id_and_lost),
				   &origin);
		add_record(out, RECORD_TRACED, raw,
			   (size_t)CLAMP(kbuffer_event_size(parser), 0, LONGEST_RAW_BYTES),
			   &origin);
	}
}

static void read_pages(struct trace_reader *reader)
{
	struct kbuffer *parser = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
	if (!parser)
		return;
	const struct perf_context *context = reader->context;
	struct buffer *pages = &reader->answer;
	if (ask(reader, TRACE_REQUEST_READ, "") != 0)
		perf_note(context, NULL,
			  "The lanetop that read the trace buffer has ended, so later markers and "
			  "wake-ups are missing.");
	reader->waiting[0].failed |= pages->failed;
	struct trace_page page;
	for (size_t at = 0; !pages->failed && at < pages->size; at += page.size_bytes) {
		memcpy(&page, pages->data + at, sizeof(page));
		at += sizeof(page);
		kbuffer_load_subbuffer(parser, pages->data + at);
		for (size_t i = 0; i < context->cpus.count; i++)
			if ((uint32_t)context->cpus.items[i] == page.cpu)
				add_page(context, parser, page.cpu, &reader->waiting[i]);
	}
	kbuffer_free(parser);
}

static void hand_over(struct buffer *waiting, struct buffer *records, int64_t horizon_ns)
{
	records->failed = waiting->failed;
	if (waiting->failed)
		buffer_free(waiting);
	size_t at = 0;
	for (const struct perf_event_header *header; at < waiting->size; at += header->size) {
		header = (const struct perf_event_header *)(waiting->data + at);
		if (record_origin(header).time_ns > horizon_ns)
			break;
	}
	if (!at)
		return;
	buffer_add(records, waiting->data, at);
	memmove(waiting->data, waiting->data + at, waiting->size - at);
	buffer_truncate(waiting, waiting->size - at);
}

void trace_reader_take(struct trace_reader *reader, struct buffer *records, int64_t horizon_ns)
{
	if (reader->traced.count)
		read_pages(reader);
	for (size_t i = 0; i < reader->context->cpus.count; i++)
		hand_over(&reader->waiting[i], &records[SLOT_OF(STREAM_TRACE_BUFFER, i)],
			  horizon_ns);
}

uint64_t trace_reader_decode(const struct target *target, const struct perf_event_header *header,
			     const struct record_origin *origin, struct lanetop_perf_record *record)
{
	/* Every tracepoint starts with its id, two bytes of flags, and the kernel's own tid. */
	struct bytes common = record_body(header);
	uint64_t id = (uint16_t)bytes_number(&common, 4);
	int32_t kernel_tid = (int32_t)bytes_number(&common, 4);
	const struct thread *thread =
		map_pointer(&target->threads_by_kernel_tid, (uint32_t)kernel_tid);
	int32_t other_tid = target->in_root_namespace ? kernel_tid : 0;
	*record = (struct lanetop_perf_record){ sizeof(*record),
						LANETOP_PERF_SAMPLE,
						origin->time_ns,
						.weight = 1,
						.task = thread ? thread->id : 0,
						.tid = thread ? thread->tid : other_tid,
						.cpu = origin->cpu,
						.raw = header + 1,
						.raw_bytes = header->misc };
	return id;
}
