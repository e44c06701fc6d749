/*
 * Tells a thread's waits for work from its waits during work, by their stacks.
 *
 * A thread that serves requests has a loop. One call in that loop waits for the next request, and
 * uses little CPU time. Other calls do the work. So where the stacks of a thread's waits part, the
 * branch with much CPU time is inside the work, and the recurring branch with little is the loop's
 * own wait. [holds the read lock]
 */
#pragma once

#include "query/query.h"

/* A stack frame on the way to some of one thread's waits. */
struct work_branch {
	uint32_t thread, node;
	int64_t waits, first_ns, last_ns;
	bool may_be_idle;
	size_t next_sibling; /* 1 + an index, or 0 */
};

/* A zeroed tree is empty. */
struct work_tree {
	GROUPS(struct work_branch) branches; /* by thread and node */
	struct map first_child;              /* 1 + an index, by thread and parent node */
	struct map samples; /* by node: the samples of the program's code below it */
	struct map work_nodes, loop_nodes;
};

/*
 * Adds a thread's waits with one stack, which is `waits.node` and has no kernel frames. Both
 * functions return false if memory ran out.
 */
bool work_tree_add(struct work_tree *tree, const struct store *store, struct work_branch waits);
/* Call once, after all waits have been added. */
bool work_tree_judge(struct work_tree *tree, const struct store *store, const struct query *range);
void work_tree_free(struct work_tree *tree);

/* The outermost frame of a stack that is a call which does the work, or 0. */
uint32_t work_tree_work_node(const struct work_tree *tree, const struct store *store,
			     uint32_t stack);
/* Whether the stack is that of a loop's own wait. */
bool work_tree_is_loop(const struct work_tree *tree, const struct store *store, uint32_t stack);
/* Whether the thread has waited anywhere below a stack frame. */
bool work_tree_has(const struct work_tree *tree, uint32_t thread, uint32_t node);
