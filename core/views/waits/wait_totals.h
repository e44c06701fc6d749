/*
 * Adds up waiting time, first by group and stack, and then by group and call site.
 * [holds the read lock]
 */
#pragma once

#include "query/stacks/stack_reader.h"
#include "query/waiting.h"
#include "views/waits/wait_row.h"

struct wait_total {
	uint64_t group; /* a hash of what tells rows apart, besides the stack */
	/* optional: the lock_identity or the thread's id, for wait_totals_longest */
	uint64_t subject;
	const struct task *process, *thread; /* Of a holder, only the tid may be known. */
	int32_t tid;
	const char *kind;
	uint32_t label;
	uint32_t stack;   /* Of the stacks that share a call site, this one waited the longest. */
	uint64_t address; /* 0 if there is none, or more than one */
	int64_t ns, max_ns, asleep_ns;
	double count;
	enum wait_purpose purpose;
	struct untracked_lock lock;
	int64_t threads;
	unsigned mixed;      /* a bit for each sort key in which the merged totals differ */
	int64_t borrowed_ns; /* the time whose stack was taken at an earlier, similar wait */
	int64_t late_ns;     /* the time whose label was read afterwards, and may be wrong */
	struct named_frame site;
	int64_t stack_ns; /* the time of `stack` alone */
};

/* Set the first three members of the reader, and zero the rest. */
struct wait_totals {
	struct stack_reader reader;
	bool is_of_holders; /* Their stacks are those of releases. */
	GROUPS(struct wait_total) list;
};

/* The total of one wait alone. The caller says what it is grouped by, and whose it is. */
struct wait_total wait_total_of(const struct wait *wait);

/* These return false if memory ran out. */
bool wait_totals_add(struct wait_totals *totals, const struct wait_total *total);
/*
 * Merges the stacks of each call site, applies the filters on code, and sorts by time, longest
 * first.
 */
bool wait_totals_by_site(struct wait_totals *totals);
/* After wait_totals_by_site: merges the totals that agree in some keys, and sorts them again. */
bool wait_totals_by_keys(struct wait_totals *totals, const struct sort_keys *keys);
/* After wait_totals_by_site: the longest total with this subject, or NULL. */
static inline const struct wait_total *wait_totals_longest(const struct wait_totals *totals,
							   uint64_t subject)
{
	return map_pointer(&totals->list.index, subject);
}
void wait_totals_free(struct wait_totals *totals);

/*
 * The row for a total. Its texts are valid until the lock is released, or lie in the table's
 * memory.
 */
struct wait_row wait_totals_row(struct wait_totals *totals, const struct wait_total *total,
				struct table *table);
/* Marks a table's figures as estimates if they are, and adds a note if no waits were collected. */
void wait_table_mark_figures(const struct store *store, const struct query *query,
			     struct table *table);
/* Adds a note if many of the call sites come from borrowed stacks. */
void wait_totals_note_borrowed(const struct wait_totals *totals, struct table *table);
