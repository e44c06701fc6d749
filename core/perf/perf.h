/*
 * The kernel's records about a target, in time order. Reports of tasks and mappings keep the
 * target and its address spaces up to date; the rest go to whoever opened the event. [collector]
 */
#ifndef PERF_PERF_H
#define PERF_PERF_H

#include <lanetop/perf.h>

#include "base/cpus.h"
#include "target/target.h"
#include "tracefs/trace_service.h"
#include "unwind/stacks.h"

struct perf;

struct perf_loss {
	void *owner; /* NULL if reports of tasks and mappings were lost */
	bool samples;
	int64_t from_ns, to_ns;
	uint64_t count;
};

struct perf_options {
	struct target *target;
	struct stacks *stacks;
	struct trace_service *trace_service;
	const cpu_set_t *sampled_cpus; /* NULL for all */
	bool starts_at_exec;           /* perf_resume will come before a held command is released */
	uint32_t (*intern_stack)(void *user, const struct stack *stack);
	void (*lost)(void *user, const struct perf_loss *loss);
	void (*note)(void *user, const char *role, const char *text);
	void *user;
};

/* Fails, with the remedy, where perf events are refused. */
int perf_new(const struct perf_options *options, struct perf **out, struct error *error);
void perf_free(struct perf *perf);

/* The perf extension. `error` says why it failed, or what was denied. */
int perf_open(struct perf *perf, void *owner, const struct lanetop_perf_request *request,
	      struct lanetop_perf_result *result, struct error *error);
/* Event 0 stands for all of the owner's. */
void perf_close(struct perf *perf, const void *owner, uint32_t event);
int perf_field(struct perf *perf, uint32_t event, const char *name,
	       struct lanetop_perf_field *field);
int perf_count(struct perf *perf, uint32_t event, uint64_t *count);

/* These return the moment from which records are delivered, or no longer are. */
int64_t perf_resume(struct perf *perf);
int64_t perf_pause(struct perf *perf);

/* If not, the target must be refreshed from /proc, and then perf_follow_busy be called. */
bool perf_tells_of_all_tasks(const struct perf *perf);
void perf_follow_busy(struct perf *perf, int64_t refreshed_ns);

/* Opens the events on the roots that the target has been given since its start. */
void perf_attach_new(struct perf *perf);

/* What the functions of counting.h take. */
#define perf_counting(perf) (perf)

/* Readable when perf_deliver has work. */
int perf_fd(const struct perf *perf);
/* Calls back with what has been drained, or with `now` all; returns how far that is complete. */
int64_t perf_deliver(struct perf *perf, bool now);

/* probe.c: whether an event opens on ourselves. NULL asks about perf events as such. */
int perf_probe(const char *name, bool *kernel_denied, struct error *error);
/* The same for one that is only counted. */
int perf_probe_counting(const char *name, bool *kernel_denied, struct error *error);

#endif
