/*
 * The descriptors of one event. The kernel needs one for each CPU, and unless the event is on whole
 * CPUs, for each thread as well. [collector]
 */
#pragma once

#include "perf/bpf/switch_tracer.h"
#include "perf/events/context.h"
#include "perf/events/probe.h"
#include "perf/events/wake_filter.h"
#include "perf/sampling/drain.h"

struct descriptors;

struct descriptors_options {
	const struct perf_context *context;
	struct drain *drain;
	struct map *index; /* all events share this map, which descriptors_find reads */
	void *owner;
	struct event_config config;
	struct lanetop_perf_request request; /* only its stream is used */
	/* The condition under which a tracepoint gives a sample, or "". */
	char filter[WAKE_FILTER_TEXT_BYTES];
	int program_fd;               /* a BPF program that runs before each sample, or -1 */
	struct switch_tracer *tracer; /* if set, it writes the records, and no event is opened */
	bool is_on_whole_cpus, is_observed;
};

/*
 * Opens the event, disabled. The stream's rings must be open. Whatever the options point to must
 * outlive the descriptors.
 */
int descriptors_open(const struct descriptors_options *options, struct descriptors **out);
/* This and most of the other functions take NULL as a set without descriptors. */
void descriptors_close(struct descriptors *set);
const struct descriptors_options *descriptors_options_of(const struct descriptors *set);

/* Has the records from before this time ignored. */
void descriptors_begin(struct descriptors *set, int64_t from_ns);
/*
 * Closes the descriptors, but goes on finding their records from before this time. Adds their count
 * to *count, and their lost records to `lost`, by slot.
 */
void descriptors_retire(struct descriptors *set, int64_t until_ns, uint64_t *count,
			struct map *lost);
int64_t descriptors_until_ns(const struct descriptors *set);
bool descriptors_count_at(const struct descriptors *set, int64_t time_ns);

/* This also applies to the descriptors that are opened later. */
void descriptors_enable(struct descriptors *set, bool enable);
/* Opens the event on the processes that have been added to the target since its start. */
int descriptors_add_new_roots(struct descriptors *set);
/* Replaces the descriptor of a CPU that has been offline, if the event is on whole CPUs. */
void descriptors_reopen_on_cpu(struct descriptors *set, size_t cpu_index);

/* These three are for ATTACHED_TO_BUSY_THREADS. */
bool descriptors_has_thread(const struct descriptors *set, const struct thread *thread);
int descriptors_add_thread(struct descriptors *set, const struct thread *thread);
void descriptors_drop_idle_threads(struct descriptors *set, int64_t busy_since_ns);

/* Returns the options of a record's descriptor, or NULL if the record does not count. */
const struct descriptors_options *descriptors_find(const struct map *index,
						   const struct record_origin *origin);
/* Adds the event's count and its lost records, of one slot or with NULL of all, to the totals. */
int descriptors_read(const struct descriptors *set, const size_t *slot, uint64_t *count,
		     uint64_t *lost);
