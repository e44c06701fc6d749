/*
 * Reads the threads' waits from their tracks. Every view of waits starts here.
 * [holds the read lock]
 */
#pragma once

#include "query/query.h"
#include "query/table.h"

/* One wait. It can have several rows, as more becomes known about it while it lasts. */
struct wait {
	const struct track *track; /* Its name is the kind of wait, and its task is the thread. */
	const struct row *row;     /* the last row, which says the most; NULL if there is no wait */
	int64_t from_ns, to_ns;
	/* It counts this many times, in time and in number. That is 1 unless it is a stand-in. */
	double weight, count;
	bool is_stand_in; /* for waits that were skipped, as query/skips.h explains */
};

static inline int64_t wait_weighed_ns(const struct wait *wait)
{
	return llround(wait->weight * (double)(wait->to_ns - wait->from_ns));
}

/* Classes of waits, as bits of a set. */
#define WAITS_LOCK 1U
#define WAITS_IO 2U
#define WAITS_OTHER 4U
#define WAITS_ALL 7U

#define KIND_FILE_LOCK "file_lock"
#define KIND_GIL "gil"
#define ROLES_OF_WAITS LANETOP_ROLE_WAIT "," LANETOP_ROLE_LOCK

/* The class of a kind of wait, such as "mutex". */
unsigned wait_kind_class(const char *kind);
/* The class of a track's waits, or 0 if it is not a track of waits. */
unsigned track_waits(const struct track *track);
bool track_is_lock(const struct track *track);
/* The track by which a plugin says that it collects waits, or NULL. */
const struct track *waits_source(const struct store *store);
/* The same, but NULL for another tool's file, which has the stacks of waits and not their kinds. */
const struct track *waits_source_with_kinds(const struct store *store);

/* Gets each wait that passes the filter, cut to the range. Returns false to stop. */
typedef bool wait_visitor(void *user, const struct wait *wait);
/* These return false if the visitor did. Only the first also gives the stand-ins. */
bool waits_visit(const struct store *store, const struct query *query, unsigned kinds,
		 wait_visitor *visit, void *user);
bool waits_visit_track(const struct store *store, const struct query *query,
		       const struct track *track, wait_visitor *visit, void *user);
/* The wait that a thread is in at a time. If it has not ended, it ends at FOREVER. */
struct wait wait_at(const struct task *thread, int64_t time_ns);

/* What the thread's states say about a wait, which lasts until the thread runs again. */
struct wait_course {
	/* These two are multiplied by the wait's weight. */
	int64_t asleep_ns;        /* sleeping or blocked; all of the wait if that is not known */
	int64_t blocked_ns;       /* a part of that */
	const struct task *waker; /* NULL unless a thread of the target ended the wait */
	int64_t woken_ns;         /* when it did */
};

struct wait_course wait_course(const struct store *store, const struct wait *wait);
int64_t waits_total_ns(const struct store *store, const struct query *query,
		       const struct task *thread, unsigned kinds);
/*
 * Whether figures about waits are estimates. If no waits were collected, an optional table gets a
 * note.
 */
bool waits_are_estimated(const struct store *store, const struct query *query, struct table *table);

/* Tells locks apart. The same address is another lock in another process, or after an exec. */
uint64_t lock_identity(const struct store *store, const struct task *process, uint64_t address,
		       int64_t time_ns);
struct label address_label(uint64_t address);
/*
 * The name of what was waited for, or else its address, written to `room`. NULL if it has neither.
 */
const char *object_name(const struct store *store, uint32_t label, uint64_t address,
			struct label *room);
