/* The few facts that every part of core/perf reads: what is profiled, on which CPUs, and when. */
#pragma once

#include "base/cpus.h"
#include "target/target.h"
#include "tracefs/trace_service.h"
#include "unwind/stacks.h"

/* Records that the kernel has dropped. */
struct perf_loss {
	uint32_t owner; /* 0 if they were records of tasks and mappings */
	bool samples;   /* they were samples, and not other events */
	int64_t from_ns, to_ns;
	uint64_t count;
};

/* What the target's events are opened on. */
enum attachment {
	/* Each of its threads. New threads inherit the events. */
	ATTACHED_TO_THREADS,
	/* Each CPU: for the whole machine, a cgroup, or a target with too many threads. */
	ATTACHED_TO_CPUS,
	/*
	 * Where that is not permitted: the user's own threads, each from when it is seen to run. To
	 * open events on every idle thread would take seconds, and more descriptors than there are.
	 */
	ATTACHED_TO_BUSY_THREADS
};

struct perf_context {
	/* The caller of perf_new sets these. */
	struct target *target;
	struct stacks *stacks;
	struct trace_service *trace_service;
	const cpu_set_t *sampled_cpus; /* NULL for all */
	bool starts_at_exec; /* perf_resume will be called before a held command is released */
	double overhead_pct; /* by how much collection may slow the target; 0 means no limit */
	bool may_use_whole_cpus, may_use_bpf;
	uint32_t (*intern_stack)(void *user, const struct stack *stack);
	void (*lost)(void *user, const struct perf_loss *loss);
	/* Gives the estimated share of the time since `from_ns` that the target has lost to us. */
	void (*overhead)(void *user, int64_t from_ns, double share);
	/*
	 * A skipped stretch begins, and the `sampled_ns` just before it stand for it. If that is 0,
	 * the stretch ends.
	 */
	void (*skipped)(void *user, int64_t time_ns, int64_t sampled_ns);
	void (*note)(void *user, const char *role, const char *text);
	void *user;

	/* Only perf.c changes these. */
	enum attachment attachment;
	id_list cpus; /* the numbers of all CPUs that are present */
	bool running;
	/* Records of tasks come from whole CPUs, though the attachment is to threads. */
	bool has_foreign_tasks;
	int64_t from_ns, to_ns; /* records from outside this time are dropped */
};

/* Whether a record of a task proves that the task is the target's. */
static inline bool perf_sees_only_target(const struct perf_context *context)
{
	return context->attachment == ATTACHED_TO_THREADS && !context->has_foreign_tasks;
}

/* Tells the user something, in the views that read tracks of `role`, or in all if that is NULL. */
void perf_note(const struct perf_context *context, const char *role, const char *format, ...)
	PRINTF_LIKE(3);
