/*
 * Says what a row of a view of stacks is about: a function, a module, a thread or a process. It is
 * the first member, called `code`, of the rows of hotspots, events, tree, calls and comparisons.
 */
#pragma once

#include "query/stacks/stack_reader.h"
#include "views/views.h"

enum code_kind {
	CODE_NONE,
	CODE_FUNCTION,
	CODE_INLINED,
	CODE_MODULE,
	CODE_THREAD,
	CODE_PROCESS,
	CODE_THREAD_NAME
};

/* What the row is not grouped by is unknown. */
struct code_key {
	enum code_kind kind; /* the narrowest thing that is known */
	struct task_cells task;
	const char *dso, *dso_path, *symbol;
	const char *line; /* "file.c:12" */
};

/* A column of weights, which are durations if the profile's event is a clock. */
#define WEIGHT_COLUMN(member, profile, flags)                                                   \
	{                                                                                       \
		.name = #member, (profile)->is_clock ? COLUMN_DURATION : COLUMN_INTEGER, flags, \
		AT(member), 0                                                                   \
	}

/* The key of a row that is about a function, whichever thread ran it. */
struct code_key code_key_of_function(const struct function *function);
/* A hash of all that is known in the key. */
uint64_t code_key_hash(const struct code_key *key);
/* Copies the key's texts to an arena. */
struct code_key code_key_copy(struct code_key key, struct arena *arena);

/* Appends the columns for some sort keys, to a table whose rows start with a code_key. */
void code_key_add_columns(struct table *table, size_t row_bytes, const struct sort_keys *sort);
/* The query's sort keys, or the default ones. */
struct sort_keys code_key_sort_keys(const struct query *query);

/*
 * Narrows a filter to what a key is about. A function is added to those that must be on the stack.
 * Anything else replaces the filter's set of that kind. Returns false if memory ran out.
 */
bool filter_narrow_to(struct filter *filter, const struct code_key *key, struct arena *arena);
