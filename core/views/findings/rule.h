/*
 * What a rule works with. A rule looks at typed figures, and if they pass its thresholds it writes
 * a sentence and adds a finding. [holds the read lock]
 */
#pragma once

#include "base/buffer.h"
#include "views/findings/culprits.h"
#include "views/findings/evidence.h"
#include "views/findings/row.h"

#define FEWEST_SAMPLES 20 /* A finding names a function only if it has this many samples. */

struct findings {
	const struct store *store;
	const struct query *query;
	const struct evidence *evidence;
	struct stack_reader *samples; /* It has walked the same profile as the view hotspots. */
	struct table *table;
	enum finding_rule rule;                  /* the one that is running */
	uint64_t blamed_function, blamed_module; /* the ids of what findings have named, or 0 */
	struct buffer text; /* the sentence that is being written, without its full stop */
};

/* The share that a finding states, and what it is a share of. */
struct share {
	double pct;
	const char *of;
	/* The findings are ordered by this. If the finding is about a time, it is its share of
	 * thread time. */
	double rank_pct;
};

#define RULE_DECLARATION(name) rule_##name(struct findings *findings)
void FINDING_RULES(RULE_DECLARATION);

/* Whether `ns` is at least `share` of `of_ns`, and also long enough to be worth a finding. */
bool finding_matters(const struct findings *findings, double ns, double share, double of_ns);
/* Whether an earlier rule has found something. */
bool has_finding(const struct findings *findings, enum finding_rule rule);

/* The weight of all samples, with the unsampled time. */
double samples_weight(const struct findings *findings);
/* The same as finding_matters, for samples of any event. */
bool samples_matter(const struct findings *findings, double weight, int64_t samples, double share);
/* Runs culprits_find on the samples. If that fails, it marks the table and returns false. */
bool find_culprits(struct findings *findings, chain_picker *pick, const void *user,
		   struct culprits *culprits);

/* These append to the sentence. */
#define SAY(findings, ...) buffer_printf(&(findings)->text, __VA_ARGS__)
/* "about 40% of thread time (1.200s)" */
struct share say_thread_time(struct findings *findings, double ns);
/* "40% of the CPU time (1.200s)", or "40% of the cpu-cycles" */
struct share say_cpu_share(struct findings *findings, double weight);
/* Appends `lead` and "callee < caller", unless the chain is empty. */
void say_chain(struct findings *findings, const char *lead, const struct stack_reader *reader,
	       const struct chain *chain);
/* The same for the call site of a wait, and the function that the site calls. */
void say_call(struct findings *findings, const char *lead, const struct wait_row *wait);
/* Appends `lead` and a function's shortened name, unless the name is NULL or empty. */
void say_function(struct findings *findings, const char *lead, const char *function);

/*
 * Ends the sentence, and adds it as a finding. `about` is the row of the lock or file that it is
 * about, or NULL.
 */
void finding_add(struct findings *findings, const char *kind, struct share share,
		 const struct view *see, const struct wait_row *about);

static inline double percent(double ns, double of_ns)
{
	return of_ns > 0 ? fmin(100 * ns / of_ns, 100) : 0;
}

static inline double percent_of_thread_time(const struct findings *findings, double ns)
{
	return percent(ns, findings->evidence->thread_ns);
}

static inline struct share share_of_range(double pct)
{
	return (struct share){ pct, "the range", pct };
}

static inline struct label duration(double ns)
{
	return format_duration(llround(ns));
}
