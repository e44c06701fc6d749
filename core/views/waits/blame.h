/*
 * Blames the time that threads waited for a lock on the threads that held it. [holds the read lock]
 */
#pragma once

#include "views/waits/wait_totals.h"

struct blame {
	struct wait_totals holders; /* by lock, by holder, and by where the holder unlocked */
	struct map waited;          /* for each lock: all waiting for it, whether blamed or not */
	int64_t waited_ns, blamed_ns;
	bool estimated, has_readers;
};

/*
 * The filter on threads chooses among the holders. Returns false if memory ran out; free the result
 * even then.
 */
bool blame_gather(const struct store *store, const struct query *query,
		  const struct purposes *purposes, struct blame *blame);
void blame_free(struct blame *blame);

static inline double blame_share_pct(const struct blame *blame, const struct wait_total *holder)
{
	return 100 * (double)holder->ns / (double)map_number(&blame->waited, holder->subject);
}

struct holder {
	int32_t tid;    /* 0 if it is not known */
	uint32_t stack; /* where it unlocked */
	bool borrowed;  /* The stack was taken at an earlier, similar unlock. */
};

/* The holder during one step of a lock's track. */
struct holder holder_of_step(const struct track *track, struct cursor at);
/* The holder of a process's lock at a time. */
struct holder holder_at(const struct task *process, uint64_t address, int64_t time_ns);
