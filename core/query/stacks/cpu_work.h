/*
 * Splits CPU time into useful work and overhead: spinning, yielding and lock calls.
 * [holds the read lock]
 */
#pragma once

#include "query/stacks/stack_reader.h"

struct top_function {
	char name[96]; /* shortened for a sentence; empty if there is none */
	uint64_t id;   /* of the full name */
	double ns;
	int64_t samples;
};

struct cpu_work {
	const char *event; /* NULL if no clock was sampled */
	double cpu_ns, overhead_ns;
	double sampled_overhead_ns; /* The rest of the overhead is inferred from unsampled time. */
	/*
	 * The functions with the most useful time and the most overhead, and the caller of the most
	 * overhead.
	 */
	struct top_function useful, overhead, overhead_caller;
};

/* Returns false if memory ran out. */
bool cpu_work_measure(const struct store *store, const struct query *query, struct cpu_work *work);
/* Does the same with a reader of samples, which then knows the names of all its stacks. */
bool cpu_work_read(struct stack_reader *reader, struct cpu_work *work);
