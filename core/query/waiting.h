/* Reads the threads' waits. Every view of waits starts here. [holds the read lock] */
#ifndef QUERY_WAITING_H
#define QUERY_WAITING_H

#include "query/query.h"

/* One wait, with all its parts joined. */
struct wait {
	const struct track *track; /* its name is the kind, and its task the thread */
	const struct row *row;     /* the last part, which knows the most; NULL for no wait */
	int64_t from_ns, to_ns;
};

/* Sets of kinds. */
#define WAITS_LOCK 1U
#define WAITS_IO 2U
#define WAITS_IDLE 4U
#define WAITS_ALL 7U

#define ROLES_OF_WAITS LANETOP_ROLE_WAIT "," LANETOP_ROLE_LOCK

/* The set that a track's waits are in; 0 if it has none. */
unsigned track_waits(const struct track *track);
bool track_is_lock(const struct track *track);
/* The track that says that waits were followed, or NULL. */
const struct track *waits_marker(const struct store *store);
/* The same, if their kinds and objects are known too; another tool's file has only their stacks. */
const struct track *waits_marker_of_kinds(const struct store *store);
/* Cut to the range, and filtered by thread and object. The visitor returns false to stop. */
bool waits_visit(const struct store *store, const struct query *query, unsigned kinds,
		 bool (*visit)(void *user, const struct wait *wait), void *user);
/* The one that a thread is in at a time. It ends at FOREVER if it has not. */
struct wait wait_at(const struct task *thread, int64_t time_ns);
int64_t waits_total_ns(const struct query *query, const struct task *thread, unsigned kinds);
/* Whether figures of waits are estimates; notes it if there are none to be had. */
bool waits_are_estimated(const struct store *store, const struct query *query, struct table *table);

/* Marks the columns wait_ns, waits and max_wait_ns accordingly. */
void waits_mark_figures(const struct store *store, const struct query *query, struct table *table);
/* waits.c: that view, for some kinds. */
int waits_tabulate(const struct store *store, const struct query *query, unsigned kinds,
		   struct table *table);

/* A lock is its process's image and its address. */
uint64_t lock_identity(const struct store *store, const struct task *process, uint64_t address,
		       int64_t time_ns);
struct label address_label(uint64_t address);
/* Its name, or else its address in `room`; NULL if it has neither. */
const char *object_name(const struct store *store, uint32_t label, uint64_t address,
			struct label *room);
bool filter_has_object(const struct store *store, const struct filter *filter,
		       const struct row *row);
/* The last thread that had a tid by then, even if it has ended; or NULL. */
const struct task *thread_last_with(const struct store *store, int32_t tid, int64_t time_ns);

#endif
