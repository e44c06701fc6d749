/* The call tree, from the roots down or from the leaves up, with each row before its children. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "query/stacks/stack_reader.h"

struct branch {
	uint64_t path; /* the same for the same branch in any range */
	size_t parent; /* the root is 0, and is no row */
	size_t first_child, next_sibling;
	int depth;
	const char *kind;
	const struct weighed_stack *of_task;
	struct site site;
	int64_t samples;
	double self, total, off_cpu;
};

struct tree {
	struct frames frames;
	struct profile profile;
	struct map index;
	VEC(struct branch) branches;
};

/* Returns the child, or 0 if memory ran out. */
static size_t descend(struct tree *tree, size_t parent, uint64_t identity, struct branch child)
{
	child.path =
		hash_bytes(tree->branches.items[parent].path, &identity, sizeof(identity)) >> 12;
	child.parent = parent;
	child.depth = tree->branches.items[parent].depth + 1;
	struct map_slot *slot = map_insert(&tree->index, child.path);
	if (slot && !slot->number && VEC_PUSH(&tree->branches, child))
		slot->number = tree->branches.count - 1;
	return slot ? slot->number : 0;
}

static bool add_stack(struct tree *tree, const struct weighed_stack *weighed)
{
	struct frames *frames = &tree->frames;
	const struct query *query = frames->query;
	if (!frames_expand_weighed(frames, weighed))
		return false;
	if (!frames_are_chosen(frames, true))
		return true;
	size_t at = 0;
	for (size_t i = 0; i < query->sort.count && weighed->thread; i++) {
		enum sort_key key = query->sort.keys[i];
		uint64_t identity = key == KEY_COMM  ? hash_text(0, weighed->comm)
				    : key == KEY_PID ? weighed->thread->process->def.id
						     : weighed->thread->def.id;
		if (key < KEY_DSO && !(at = descend(tree, at, identity,
						    (struct branch){ .kind = sort_key_name(key),
								     .of_task = weighed })))
			return false;
	}

	bool by_module =
		sort_keys_have(&query->sort, KEY_DSO) && !sort_keys_have(&query->sort, KEY_SYMBOL);
	size_t count = frames->stack.count;
	size_t leaf = 0;
	uint64_t before = 0;
	for (size_t i = 0; i < count; i++) {
		struct site site = frames->stack.items[query->bottom_up ? i : count - 1 - i];
		const struct function *function = frames_function(frames, site);
		uint64_t identity =
			function->dso_hash + (by_module ? 0 : function->symbol_hash * 31);
		if ((!by_module || identity != before) &&
		    !(at = descend(tree, at, identity,
				   (struct branch){ .kind = by_module      ? "dso"
							    : site.inlined ? "inlined"
									   : "function",
						    .site = site })))
			return false;
		leaf = query->bottom_up && leaf ? leaf : at;
		before = identity;
	}
	tree->branches.items[leaf].self += weighed->weight;
	tree->branches.items[leaf].samples += weighed->samples;
	tree->branches.items[at].total += weighed->weight;
	tree->branches.items[at].off_cpu += weighed->wait ? weighed->weight : 0;
	return true;
}

static int by_total(const void *left, const void *right, void *user)
{
	const struct branch *branches = user;
	const struct branch *a = &branches[*(const size_t *)left];
	const struct branch *b = &branches[*(const size_t *)right];
	return a->total != b->total   ? ORDER(b->total, a->total)
	       : a->depth != b->depth ? ORDER(a->depth, b->depth)
				      : ORDER(a->path, b->path);
}

/* Links the heaviest branches, which a limit keeps, under their parents. Returns how many are left
 * out. */
static ssize_t link_branches(struct tree *tree, const struct query *query)
{
	struct branch *branches = tree->branches.items;
	size_t count = tree->branches.count;
	size_t *order = malloc(count * sizeof(*order));
	if (!order)
		return -ENOMEM;
	for (size_t i = count; i--;) {
		order[i] = i;
		branches[branches[i].parent].total += i ? branches[i].total : 0;
		branches[branches[i].parent].off_cpu += i ? branches[i].off_cpu : 0;
	}
	qsort_r(order, count, sizeof(*order), by_total, branches);
	while (count > 1 && 100 * branches[order[count - 1]].total <
				    query->filter.percent_limit * branches->total)
		count--;
	size_t kept = query->limit ? MIN(count, query->limit + 1) : count;
	for (size_t i = kept; --i;) {
		struct branch *parent = &branches[branches[order[i]].parent];
		branches[order[i]].next_sibling = parent->first_child;
		parent->first_child = order[i];
	}
	free(order);
	return (ssize_t)(count - kept);
}

static void put_branch(const struct tree *tree, const struct branch *branch, struct table *table)
{
	char name[96];

	table_put_integer(table, branch->depth - 1);
	table_put_text(table, branch->kind);
	if (!branch->of_task) {
		const struct function *function = frames_function(&tree->frames, branch->site);
		table_put_text(table, text_base_name(function->dso_path));
		table_put_text(table, strcmp(branch->kind, "dso") == 0
					      ? text_base_name(function->dso_path)
					      : function->symbol);
	} else {
		bool is_process = strcmp(branch->kind, "pid") == 0;
		const struct task *task =
			is_process ? branch->of_task->thread->process : branch->of_task->thread;
		snprintf(name, sizeof(name), "%s (%d)", task->def.name,
			 is_process ? task->def.pid : task->def.tid);
		table_put_text(table, "");
		table_put_text(table,
			       strcmp(branch->kind, "comm") == 0 ? branch->of_task->comm : name);
	}
	table_put_integer(table, branch->samples);
	table_put_integer(table, llround(branch->self));
	table_put_integer(table, llround(branch->total));
	table_put_real(table, 100 * branch->self / tree->branches.items->total);
	table_put_real(table, 100 * branch->total / tree->branches.items->total);
	table_put_integer(table, (int64_t)branch->path);
	table_put_integer(table, llround(branch->off_cpu));
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	struct tree tree = { .frames = { store, query, EFFORT_CHEAP } };
	int err = VEC_PUSH(&tree.branches, (struct branch){ 0 })
			  ? frames_gather(&tree.frames, &tree.profile,
					  sort_keys_have_task(&query->sort), true)
			  : -ENOMEM;
	VEC_EACH(weighed, &tree.profile.stacks)
		if (!err && !query_is_cancelled(query) && !add_stack(&tree, weighed))
			err = -ENOMEM;
	ssize_t omitted = err ? err : link_branches(&tree, query);

	enum column_type weight = tree.profile.is_clock ? COLUMN_DURATION : COLUMN_INTEGER;
	const struct column columns[] = {
		{ "depth", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "kind", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "dso", COLUMN_TEXT, COLUMN_WIDE },
		{ "symbol", COLUMN_TEXT, COLUMN_WIDE | COLUMN_INDENTED },
		{ "samples", COLUMN_INTEGER, 0 },
		{ "self", weight, 0 },
		{ "total", weight, 0 },
		{ "self_pct", COLUMN_PERCENT, 0 },
		{ "total_pct", COLUMN_PERCENT, 0 },
		{ "path", COLUMN_INTEGER, COLUMN_FOR_SCRIPTS },
		{ "off_cpu", weight, COLUMN_FOR_SCRIPTS },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	frames_add_notes(&tree.frames, &tree.profile, table);
	const struct branch *branches = tree.branches.items;
	for (size_t at = omitted < 0 ? 0 : branches->first_child; at;) {
		put_branch(&tree, &branches[at], table);
		size_t next = branches[at].first_child;
		for (; !next && at; at = branches[at].parent)
			next = branches[at].next_sibling;
		at = next;
	}
	table->omitted = (size_t)MAX(omitted, 0);

	profile_free(&tree.profile);
	frames_free(&tree.frames);
	map_free(&tree.index);
	VEC_FREE(&tree.branches);
	return (int)MIN(omitted, 0);
}

const struct view view_tree = { "tree", "The call tree, by callers or by callees", FILTER_SAMPLES,
				LANETOP_ROLE_SAMPLE, run };
