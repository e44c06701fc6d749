/* What the files behind perf.h share. */
#ifndef PERF_SAMPLING_SOURCE_H
#define PERF_SAMPLING_SOURCE_H

#include "perf/events/event_name.h"
#include "perf/perf.h"
#include "perf/sampling/drain.h"

#define LARGEST_STACK_BYTES 65528

/* An event on one thread and CPU, and by inheritance on whatever that thread starts. */
struct descriptor {
	struct event *event;
	uint64_t id;
	int fd; /* -1 once it has been found to double another */
	size_t slot;
	uint32_t thread; /* if it was opened on a busy one */
	bool retired;    /* a later one, with a larger copy of the stack, has taken over */
};

/* What the kernel has been asked for. The request is that of its first client. */
struct event {
	struct lanetop_perf_request request;
	enum stream stream;
	struct perf_event_attr attr;  /* as it was opened */
	struct perf_event_attr asked; /* before any ring had a say */
	struct event_code code;       /* of a named event */
	struct tracepoint *tracepoint;
	char *traced; /* its name, if it comes through the trace buffer and has no descriptors */
	VEC(struct descriptor *) descriptors;
	uint64_t stacks, stacks_cut; /* so far; those that were deeper than the copy */
	bool grown;
	double credit; /* samples that its budget still allows, at credit_ns */
	int64_t credit_ns;
	bool resting;
	bool raced;          /* threads appeared while it was opened, so some may have it twice */
	struct map heard;    /* if so: (thread, CPU) -> the descriptor that speaks for it */
	struct map followed; /* the busy threads that have it */
};

/* A plugin's request, served by up to two events that others may share. */
struct client {
	uint32_t id;
	void *owner;
	struct lanetop_perf_request request; /* it has no callback once it is closed */
	struct event *sampled, *switches;
};

/* One CPU's ring of one stream. */
struct channel {
	struct ring ring;
	int64_t last_ns;
	int64_t full_from_ns, full_to_ns; /* a loss that the kernel has yet to count, or 0 */
	uint64_t reported, credit;        /* losses that we have told of; those told of early */
};

/* One CPU's part of the trace buffer. */
struct traced_cpu {
	struct buffer waiting;
	int64_t last_ns;
};

/* An event that only tells whether those on its CPU are alive. */
struct sentinel {
	int fd;
	uint64_t enabled_ns;
	int64_t seen_ns; /* when it was last alive, or else its CPU last offline */
};

/* What the target's events are opened on. */
enum reach {
	REACH_THREADS,
	REACH_CPUS,
	REACH_BUSY
};

struct perf {
	struct perf_options options;
	enum reach reach;
	id_list cpus;
	struct drain *drain;
	size_t slots;
	struct channel *channels; /* by slot */
	struct buffer *records;   /* by slot, and then those of the trace buffer by CPU */
	struct traced_cpu *traced_cpus;
	size_t traced_events;
	struct buffer pages; /* the trace_service's last answer */
	VEC(struct event *) events;
	VEC(struct client) clients;
	VEC(struct counter_set *) counter_sets;
	struct map descriptors; /* by the kernel's id */
	uint32_t last_client;
	bool running;
	int64_t from_ns, to_ns; /* the records that are wanted */
	bool tasks_stale;       /* reports of tasks were lost */
	bool delivering;
	struct sentinel *sentinels; /* by CPU, once an event is on whole CPUs */
	int64_t hotplug_ns;
};

static inline size_t perf_slot(const struct perf *perf, enum stream stream, size_t cpu_index)
{
	return stream * perf->cpus.count + cpu_index;
}

static inline enum stream perf_stream_of(const struct perf *perf, size_t slot)
{
	return (enum stream)(slot / perf->cpus.count);
}

/* Whether its records pass through that stream's rings. */
static inline bool client_has_stream(const struct client *client, enum stream stream)
{
	return (client->sampled && !client->sampled->traced && client->sampled->stream == stream) ||
	       (client->switches && client->switches->stream == stream);
}

void perf_note(const struct perf *perf, const char *role, const char *format, ...) PRINTF_LIKE(3);

/* hotplug.c */
void hotplug_watch(struct perf *perf);
/* Opens anew the events of a CPU that has come online. */
void hotplug_check(struct perf *perf, int64_t now_ns);
void hotplug_free(struct perf *perf);

/* clients.c */
int events_add(struct perf *perf, struct event wanted, struct event **out, uint32_t *result_flags,
	       struct error *error);
/* Forgets the clients that were closed, and closes the events that nobody has any more. */
void clients_sweep(struct perf *perf);

/* probe.c: builds the attributes for a request, as far as they are permitted. */
int event_configure(struct event *event, uint32_t *result_flags, struct error *error);
/* Keeps the encodings that open, and leaves out the kernel if only that is permitted. */
int event_settle(struct event_code *code, struct perf_event_attr *attr, const char *name,
		 uint32_t *result_flags, struct error *error);

/* counter_set.c */
void counting_enable(struct perf *perf, bool enable);
void counting_attach_new(struct perf *perf);
void counting_reopen_on_cpu(struct perf *perf, int cpu);
/* NULL stands for all owners. */
void counting_close(struct perf *perf, const void *owner);

/* follow.c */
enum reach perf_choose_reach(const struct perf *perf);
/* Whether an event is of any use if only busy threads have it. */
int follow_check(const struct event *event, struct error *error);

/* event.c */
/* With tid -1, on whatever runs. */
int event_open_on_cpus(struct perf *perf, struct event *event, int32_t tid);
void event_reopen_on_cpu(struct perf *perf, struct event *event, size_t cpu_index);
void descriptor_free(struct perf *perf, struct descriptor *descriptor);
int event_attach(struct perf *perf, struct event *event, struct error *error);
void event_free(struct perf *perf, struct event *event);

/* event_control.c */
void descriptor_enable(const struct descriptor *descriptor, bool enable);
/* Opens it anew with the largest copy of the stack, if stacks have shown that they need it. */
void event_grow_if_needed(struct perf *perf, struct event *event);
void event_enable(struct event *event, bool enable);
/* Rests an event that has spent its budget of samples, and wakes it when it has saved up again. */
void event_keep_to_budget(struct event *event, int64_t now_ns);
/* Whether a record is the second copy of one. Closes the descriptor that is too many. */
bool event_is_double(struct descriptor *descriptor, uint32_t thread);
/* Adds up the count, and the lost records, of all descriptors or of those of one slot. */
int event_read(const struct event *event, const size_t *slot, uint64_t *count, uint64_t *lost);

/* deliver.c */
void perf_broadcast(struct perf *perf, const enum stream *stream,
		    struct lanetop_perf_record record);

/* sideband.c */
struct thread *sideband_thread(struct perf *perf, const struct record_origin *origin);
void sideband_apply(struct perf *perf, const struct perf_event_header *header,
		    const struct record_origin *origin);
void sideband_recover(struct perf *perf, int64_t time_ns);

/* traced.c */
bool traced_can_serve(const struct lanetop_perf_request *request);
int traced_add(struct perf *perf, const char *name, struct event **out, struct error *error);
void traced_remove(struct perf *perf, struct event *event);
/* Fills the buffers after the slots'. */
void traced_take(struct perf *perf, int64_t horizon_ns);
void traced_deliver(struct perf *perf, size_t cpu_index, const struct perf_event_header *header,
		    const struct record_origin *origin);

/* loss.c */
/* Tells the clients of a slot that records are missing. */
void loss_blind(struct perf *perf, size_t slot, int64_t from_ns, int64_t until_ns);
void loss_ring_full(struct perf *perf, size_t slot, const struct full_record *record);
void loss_counted(struct perf *perf, size_t slot, uint64_t count, int64_t time_ns);
void loss_settle(struct perf *perf);

#endif
