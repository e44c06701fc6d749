/*
 * Says which threads, CPUs, code and waits a query is about. A filter holds ids and no lists of
 * text. The command line and the screen turn names into ids once, with the functions here.
 */
#pragma once

#include "base/arena.h"
#include "base/cpus.h"
#include "store/store.h"

/*
 * A set of ids, as a linked list of ranges. A list never changes once it is made, so filters can
 * share it and be copied freely. It lies in the arena that was given when it was made.
 */
struct id_set {
	const struct id_set *next;
	uint64_t first, last;
	/*
	 * If this name was split off a longer argument: the id of the whole argument. Otherwise 0.
	 */
	uint64_t whole;
};

/* Each set is NULL if the filter does not restrict that. A zeroed filter lets everything pass. */
struct filter {
	const struct id_set *process_ids, *thread_ids, *thread_names;
	const struct id_set *modules;      /* by path or by file name */
	const struct id_set *functions;    /* Only these functions are shown. */
	const struct id_set *on_stack;     /* All of these functions must be on the stack. */
	const struct id_set *wait_objects; /* by name or by address */
	const char *marker; /* Only the time inside the slices of this name counts. */
	int64_t running; /* If not 0, only the samples taken while this many threads ran count. */
	const cpu_set_t *cpus;
	double percent_limit;
	/* the store's ids of threads and processes; one of them must match */
	const uint32_t *tasks;
	size_t task_count;
	const char *description; /* what the user asked for, apart from `tasks`; or NULL */
};

/* A name's id is a hash, so it is the same in every store and needs no lookup. */
static inline uint64_t name_id(const char *name)
{
	return hash_text(0, name);
}

/* These add to *set. They return false if memory ran out. */
bool id_set_add_range(struct arena *arena, const struct id_set **set, uint64_t first,
		      uint64_t last);
bool id_set_add(struct arena *arena, const struct id_set **set, uint64_t id);
/*
 * Adds an argument that is either one name, or a list of names with a separator between them. A
 * name may itself contain the separator, so the whole argument is always matched as a name too.
 */
bool id_set_add_names(struct arena *arena, const struct id_set **set, const char *argument,
		      const char *separator);
/* The same with ';', and a name such as "0x7f12a0" also stands for that address. */
bool id_set_add_objects(struct arena *arena, const struct id_set **set, const char *argument);

/*
 * Where the store has a name that equals a whole argument, only that name is meant. This drops the
 * parts that such an argument was split into. [holds the read lock]
 */
void filter_prefer_whole_names(struct filter *filter, const struct store *store,
			       struct arena *arena);

/* Adds some words to a filter's description. NULL adds nothing. */
void filter_describe(struct filter *filter, const char *words, struct arena *arena);
/* Returns a filter with only the restrictions on threads and processes. */
struct filter filter_of_tasks(const struct filter *filter);

bool filter_has_tasks(const struct filter *filter);
bool filter_has_task(const struct filter *filter, const struct task *task);
bool filter_has_thread_name(const struct filter *filter, const char *name);
bool filter_has_cpu(const struct filter *filter, int cpu);
bool filter_has_code(const struct filter *filter, const char *module_path, uint64_t function_id);
/* Whether the object of a wait, or of a row of a lock, passes. */
bool filter_has_object(const struct filter *filter, const struct store *store,
		       const struct row *row);

#define EACH_ID(entry, set) \
	for (const struct id_set *entry = (set); (entry); (entry) = (entry)->next)

/* Looks at one entry only, and not at the entries that follow it. */
static inline bool id_entry_has(const struct id_set *entry, uint64_t id)
{
	return (id >= entry->first && id <= entry->last) || (entry->whole && id == entry->whole);
}
