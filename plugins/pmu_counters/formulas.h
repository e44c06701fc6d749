/* What is worked out from counts. docs/events.md gives each formula's source. */
#ifndef PMU_COUNTERS_FORMULAS_H
#define PMU_COUNTERS_FORMULAS_H

/* As `evaluate` in lanetop/counts.h takes it. "time" is the elapsed time, in ns. */
struct formula {
	const char *name, *unit, *text;
};

#define TOP_DOWN_PARTS 4

/* One family of CPUs' way to the top-down split. */
struct top_down {
	const char *events; /* one group */
	const char *parts[TOP_DOWN_PARTS];
};

/* Both end with a zeroed entry. Of several with one name, the first that has its events counts. */
extern const struct formula formulas[];
extern const struct top_down top_downs[];
extern const char *const top_down_names[TOP_DOWN_PARTS];

/* Pairs of another name for an event, and the one that formulas use. Ends with NULL. */
extern const char *const synonyms[];

#endif
