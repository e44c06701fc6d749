/*
 * What a rule works with. A rule looks at typed figures, and if they pass its thresholds it writes
 * a sentence and adds a finding. [holds the read lock]
 */
#pragma once

#include "base/buffer.h"
#include "views/findings/evidence.h"
#include "views/findings/row.h"

#define FEWEST_SAMPLES 20 /* A finding names a function only if it has this many samples. */

struct findings {
	const struct store *store;
	const struct query *query;
	const struct evidence *evidence;
	struct table *table;
	enum finding_rule rule;   /* the one that is running */
	uint64_t blamed_function; /* the id of a function that a finding names as its cause, or 0 */
	struct buffer text;       /* the sentence that is being written, without its full stop */
};

#define RULE_DECLARATION(name) rule_##name(struct findings *findings)
void FINDING_RULES(RULE_DECLARATION);

/* Whether `ns` is at least `share` of `of_ns`, and also long enough to be worth a finding. */
bool finding_matters(const struct findings *findings, double ns, double share, double of_ns);
/* Whether an earlier rule has found something. */
bool has_finding(const struct findings *findings, enum finding_rule rule);

/* These append to the sentence. */
#define SAY(findings, ...) buffer_printf(&(findings)->text, __VA_ARGS__)
/* "about 40% of thread time (1.200s)" */
void say_thread_time(struct findings *findings, double ns);
/* Appends `lead` and a function's shortened name, unless the name is NULL or empty. */
void say_function(struct findings *findings, const char *lead, const char *function);

/*
 * Ends the sentence, and adds it as a finding. `about` is the row of the lock or file that it is
 * about, or NULL.
 */
void finding_add(struct findings *findings, const char *kind, double share_pct,
		 const struct view *see, const struct wait_row *about);

static inline double percent(double ns, double of_ns)
{
	return fmin(100 * ns / of_ns, 100);
}

static inline double percent_of_thread_time(const struct findings *findings, double ns)
{
	return percent(ns, findings->evidence->thread_ns);
}

static inline struct label duration(double ns)
{
	return format_duration(llround(ns));
}
