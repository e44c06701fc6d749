/* Turns a view's rows into measures: things that can be matched by name, each with one figure. */
#pragma once

#include "views/cpu/code_key.h"
#include "views/waits/purposes.h"

/* What a measure is about. Only the members that the comparison has columns for are set. */
struct diff_key {
	struct code_key code;
	const char *pid, *tid, *state, *track, *unit, *kind, *object, *site, *stack;
	enum wait_purpose purpose; /* of a wait */
	/* These are for a branch of a call tree. A path is a hash of the names that lead to it. */
	int64_t depth;
	uint64_t path, parent;
};

struct measure {
	struct diff_key key;
	uint64_t identity; /* a hash of the key */
	uint64_t likeness; /* a hash of the parts of the key that survive a rebuild; 0 if none do */
	double value;
	double share_pct; /* NaN if it is not a part of a whole */
	double variance;  /* from sampling; NaN if it was not sampled */
};

struct measures {
	VEC(struct column) columns; /* of the keys; all are texts */
	bool is_tree;
	enum column_type type; /* of the values */
	double absent;         /* the value of what is not listed: 0, or NaN if that is not known */
	bool estimated, failed;
	bool by_total; /* Functions are compared by their total, and not by their self time. */
	GROUPS(struct measure) list;
};

/* The views that are compared by default. Ends with NULL. */
extern const struct view *const diff_views[];
bool diff_can_compare(const struct view *view);

/*
 * Fills a zeroed struct. Rows with the same keys are added up. The texts lie in the table, which
 * must outlive the measures. Returns false if memory ran out.
 */
bool measures_from(const struct view *view, const struct query *query, struct table *table,
		   struct measures *measures);
void measures_free(struct measures *measures);
