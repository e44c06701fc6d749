/*
 * A row of the view findings, which has a few plain sentences on where the time went, with the
 * most costly first.
 */
#pragma once

#include "views/views.h"

/*
 * The list of all rules. To add one, write a file that defines `void rule_NAME(struct findings *)`
 * (see rule.h), and add its name here. They run in this order, and can see what earlier ones found.
 */
#define FINDING_RULES(X)                                                                           \
	X(deadlock), X(lock), X(io), X(wait), X(spin), X(throttled), X(runnable), X(gpu), X(jank), \
		X(stall), X(hardware), X(syscalls), X(gc), X(memory), X(module), X(serial),        \
		X(function)

#define RULE_CONSTANT(name) RULE_##name
enum finding_rule {
	FINDING_RULES(RULE_CONSTANT)
};

struct finding_row {
	enum finding_rule rule;
	const char *kind; /* for scripts; a rule can have several kinds */
	double share_pct; /* the first percentage in the text */
	const char *share_of;
	double rank_pct; /* see struct share */
	const char *text;
	const struct view *see; /* the view that shows more about it */
	const char *view;       /* the name of that view */
	/* The lock or the file that it is about. These are unknown if it is not about one. */
	int64_t pid;
	const char *object, *address;
	uint64_t address_value;
	const char *function; /* The function that it is about, or NULL. It has no column. */
};

/* What to show if a table of findings has no rows. */
static inline const char *findings_when_empty(const struct table *table)
{
	return table->unmeasured && table->notes.count ? *VEC_LAST(&table->notes)
						       : "Nothing stands out in this time.";
}
