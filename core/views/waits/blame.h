/* Blames the time that threads waited for a lock on those that held it. [holds the read lock] */
#ifndef VIEWS_WAITS_BLAME_H
#define VIEWS_WAITS_BLAME_H

#include "views/waits/wait_totals.h"

struct blame {
	struct ledger ledger; /* by lock and holder, then by where it unlocked */
	struct map waited;    /* by lock: all its waiting, blamed or not */
	int64_t waited_ns, blamed_ns;
	bool estimated;
};

/* The filter on threads chooses holders. Free it in every case. */
int blame_gather(const struct store *store, const struct query *query, struct blame *blame);
void blame_free(struct blame *blame);

struct holder {
	int32_t tid; /* 0 if it is not known */
	uint32_t stack;
	bool borrowed;
};

/* Of one step of a lock's track, or of a process's lock at a time. */
struct holder holder_of_step(const struct track *track, struct cursor at);
struct holder holder_at(const struct task *process, uint64_t address, int64_t time_ns);

#endif
