/* Adds up waiting time by group and stack, and then by call site. [holds the read lock] */
#ifndef VIEWS_WAITS_WAIT_TOTALS_H
#define VIEWS_WAITS_WAIT_TOTALS_H

#include "query/stacks/stack_reader.h"

struct charge {
	uint64_t group;                      /* whatever tells rows apart, besides the stack */
	uint64_t lock;                       /* its identity, if it is one */
	const struct task *process, *thread; /* a holder may be unknown but for its tid */
	int32_t tid;
	const char *kind;
	uint32_t label, stack;
	uint64_t address; /* 0 if there is none, or more than one */
	int64_t ns, count, max_ns;
	int64_t borrowed_ns, late_ns; /* with a stack, or a label, that may be another's */
	struct site site;
	int64_t stack_ns; /* of `stack`, the heaviest at this site */
};

/* Zero it, then set the frames' first three. */
struct ledger {
	struct frames frames;
	struct map index;
	VEC(struct charge) charges;
};

/* These give false if memory ran out. */
bool ledger_add(struct ledger *ledger, const struct charge *charge);
/* Merges the stacks of each site, leaves out those that the filters on code do, and sorts. */
bool ledger_by_site(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

/* Each appends its column; the last appends STACK_COLUMNS. */
void ledger_put_object(const struct ledger *ledger, const struct charge *charge,
		       struct table *table);
void ledger_put_address(const struct charge *charge, struct table *table);
void ledger_put_site(const struct ledger *ledger, const struct charge *charge, struct table *table);
void ledger_put_stack(struct ledger *ledger, const struct charge *charge, struct table *table);
/* Says so, if the sites rest on borrowed stacks. */
void ledger_note_borrowed(const struct ledger *ledger, struct table *table);

#define STACK_COLUMNS                                    \
	{ "line", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },     \
	{                                                \
		"stack", COLUMN_TEXT, COLUMN_FOR_SCRIPTS \
	}

#endif
