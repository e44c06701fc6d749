/*
 * An instance is one timed thing with a start and an end: a call of a probed function, a marker, a
 * system call, a wait or a rendered frame. It belongs to the range in which it ends, with its whole
 * length, and one whose end was not seen is left out. [holds the read lock]
 */
#pragma once

#include "query/view.h"

#define ROLES_OF_INSTANCES \
	LANETOP_ROLE_MARKER "," LANETOP_ROLE_SYSCALL "," LANETOP_ROLE_WAIT "," LANETOP_ROLE_FRAME

struct instance {
	enum instance_kind kind;
	const char *name; /* the store's; for a wait, its kind, and for a frame, its surface */
	const struct task *task; /* a thread, or else a process */
	const struct row *row;   /* its last row; NULL for a frame */
	int64_t start_ns, duration_ns;
	bool is_inside_itself; /* An instance of the same name encloses it. */
};

typedef VEC(struct instance) instance_list;

/* Visits those that the query's `of` and filter choose. Returns false if the visitor did. */
typedef bool instance_visitor(void *user, const struct instance *instance);
bool instances_visit(const struct store *store, const struct query *query, instance_visitor *visit,
		     void *user);
/* Appends them, and sorts the list with the longest first. Returns false if memory ran out. */
bool instances_list(const struct store *store, const struct query *query, instance_list *list);
bool instances_are_estimated(const struct store *store, const struct query *query,
			     enum instance_kind kind);
/* Says why there may be none, and returns whether the figures of any chosen kind are estimates. */
bool instances_add_notes(const struct store *store, const struct query *query, struct table *table);

/* Tells instances of different kinds and names apart. */
uint64_t instance_key(const struct instance *instance);
/* The stack at which a system call or a wait began; 0 if it is unknown, and for the other kinds. */
uint32_t instance_stack(const struct instance *instance);
/* The row whose label names the file of a system call, or the object of a wait; or NULL. */
const struct row *instance_object_row(const struct instance *instance);
/* That name, or else the descriptor or the address, written to `room`; or NULL. */
const char *instance_object(const struct store *store, const struct instance *instance,
			    struct label *room);
