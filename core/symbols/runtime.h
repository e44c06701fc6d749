/* Tells a program's own code from that of its language and system, by name. [any thread] */
#ifndef SYMBOLS_RUNTIME_H
#define SYMBOLS_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>

struct word {
	const char *text;
	size_t length;
};

/* The part of a readable name between its return type and its template or call arguments. */
struct word runtime_plain_name(const char *function);
bool runtime_has_module(const char *path);
/* Those that get linked or inlined into a program's own module. */
bool runtime_has_function(const char *function);
/* Whether its time goes on spinning, yielding, or taking and releasing a lock. */
bool runtime_is_overhead(const char *function);

#endif
