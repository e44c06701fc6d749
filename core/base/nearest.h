/* Finds the valid name that is closest to a mistyped one. */
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include <stddef.h>

/* Set `typed`, offer every valid name, then read `best`, which is empty if none was offered. */
struct nearest {
	const char *typed;
	char best[128];
	size_t distance;
	char next[2][128]; /* the runners-up */
	size_t next_distance[2];
};

void nearest_offer(struct nearest *nearest, const char *name);

#endif
