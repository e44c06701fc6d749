/* The built-in formulas over event counts. docs/events.md gives the source of each formula. */
#pragma once

/*
 * The syntax is that of `evaluate` in lanetop/counts.h. The name "time" is the elapsed time in ns.
 */
struct formula {
	const char *name, *unit, *text;
};

#define TOP_DOWN_PARTS 4

/* How one family of CPUs measures the top-down split of its pipeline slots. */
struct top_down {
	const char *events;
	const char *parts[TOP_DOWN_PARTS];
	const char *file, *sign; /* optional: the method applies only if the file has this text */
};

/*
 * Each table of structs ends with a zeroed entry. If several rows could give the same metric, the
 * first row whose events are available is used.
 */
extern const struct formula formulas[];
extern const struct top_down top_downs[];
extern const char *const top_down_names[TOP_DOWN_PARTS];
