/*
 * The requests of plugins. Each request is a client, which is served by up to two events that other
 * clients may share, or by the trace buffer. A client's callback may open and close clients.
 * [collector]
 */
#pragma once

#include "perf/sampling/events.h"
#include "perf/sampling/trace_reader.h"

struct clients;

/* The arguments must outlive the result. Returns NULL if memory ran out. */
struct clients *clients_new(const struct perf_context *context, struct events *events,
			    struct trace_reader *trace_reader);
/* Every client must have been closed. */
void clients_free(struct clients *clients);

/* These five implement lanetop/perf.h. An `id` of 0 closes all of the owner's clients. */
int clients_open(struct clients *clients, uint32_t owner,
		 const struct lanetop_perf_request *request, struct lanetop_perf_result *result,
		 struct error *error);
void clients_close(struct clients *clients, uint32_t owner, uint32_t id);
int clients_field(const struct clients *clients, uint32_t id, const char *name,
		  struct lanetop_perf_field *field);
int clients_count(const struct clients *clients, uint32_t id, uint64_t *count);
int clients_set_rate(const struct clients *clients, uint32_t id, uint32_t most_per_second);

/* Whether every client accepts its samples late. */
bool clients_can_wait(const struct clients *clients);

/*
 * Call with true before a series of the calls below, and with false after it. In between, a client
 * that is closed keeps its events.
 */
void clients_set_delivering(struct clients *clients, bool is_delivering);
/* These hand a RECORD_TRACED, or a sample or a switch record, to the clients that asked for it. */
void clients_deliver_traced(struct clients *clients, const struct perf_event_header *header,
			    const struct record_origin *origin);
void clients_deliver(struct clients *clients, const struct perf_event_header *header,
		     const struct record_origin *origin);
/* Hands a record to the clients that have all these flags: those of one stream, or with NULL all.
 */
void clients_broadcast(struct clients *clients, const enum stream *stream, uint32_t flags,
		       struct lanetop_perf_record record);
/* Reports a loss once for each owner that uses the stream. */
void clients_report_loss(const struct clients *clients, enum stream stream, struct perf_loss loss);
