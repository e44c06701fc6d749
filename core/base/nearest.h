/* Finds the valid name that is closest to a mistyped one. */
#pragma once

#include <stddef.h>

/*
 * To use this, set `typed`, pass every valid name to nearest_offer, and then read `best`. `best` is
 * empty if no name was offered.
 */
struct nearest {
	const char *typed;
	char best[128];
	char next[2][128]; /* the second and third closest names */
	size_t distances[3];
};

void nearest_offer(struct nearest *nearest, const char *name);

struct nearest_list {
	char text[400];
};

/* The closest names in quotes, as in "'a', 'b' and 'c'". */
struct nearest_list nearest_list(const struct nearest *nearest);
