/* Splits CPU time into useful work, and overhead: spinning, yielding and lock calls. */
#ifndef QUERY_STACKS_CPU_WORK_H
#define QUERY_STACKS_CPU_WORK_H

#include "query/query.h"

struct leader {
	char name[96]; /* empty if there is none */
	double ns;
	int64_t samples;
};

struct work {
	const char *event; /* NULL if no clock was sampled */
	double cpu_ns, overhead_ns;
	double sampled_overhead_ns;     /* the rest is inferred */
	struct leader useful, overhead; /* the function with the most of each */
	char overhead_site[96];
};

/* [holds the read lock] */
int work_measure(const struct store *store, const struct query *query, struct work *work);
/* concurrency.c: that view, for work that has been measured. */
int concurrency_tabulate(const struct store *store, const struct query *query,
			 const struct work *work, struct table *table);

#endif
