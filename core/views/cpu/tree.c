#include "views/cpu/tree.h"

#include "query/stacks/naming_notes.h"
#include "query/tracks.h"
#include "query/waiting.h"

#define ROW struct tree_row

struct branch {
	uint64_t path;
	size_t parent; /* The root is branch 0, and has no row. */
	size_t first_child, next_sibling;
	int depth;
	enum code_kind kind;
	const struct weighed_stack *first; /* the stack that made it */
	struct named_frame frame;
	bool is_lock_wait;
	int64_t samples;
	double self, total, off_cpu;
};

struct tree {
	struct stack_reader reader;
	GROUPS(struct branch) branches;
};

/* Finds or adds a child of a branch, and returns its index; or 0 if memory ran out. */
static size_t descend(struct tree *tree, size_t parent, uint64_t identity, struct branch child)
{
	/* Scripts read the path as a JSON number, which holds 52 bits safely. */
	child.path =
		hash_bytes(tree->branches.items[parent].path, &identity, sizeof(identity)) >> 12;
	child.parent = parent;
	child.depth = tree->branches.items[parent].depth + 1;
	const struct branch *found = GROUP_FOR(&tree->branches, child.path, child);
	return found ? (size_t)(found - tree->branches.items) : 0;
}

static bool add_stack(void *user, const struct weighed_stack *weighed)
{
	static const enum code_kind kinds[KEY_COUNT] = {
		[KEY_COMM] = CODE_THREAD_NAME, [KEY_PID] = CODE_PROCESS, [KEY_TID] = CODE_THREAD
	};
	struct tree *tree = user;
	const struct stack_reader *reader = &tree->reader;
	const struct query *query = reader->query;
	size_t at = 0;
	for (size_t i = 0; i < query->sort.count && weighed->thread; i++) {
		enum code_kind kind = kinds[query->sort.keys[i]];
		uint64_t identity = kind == CODE_THREAD_NAME ? name_id(weighed->comm)
				    : kind == CODE_PROCESS   ? weighed->thread->process->def.id
							     : weighed->thread->def.id;
		if (kind && !(at = descend(tree, at, identity,
					   (struct branch){ .kind = kind, .first = weighed })))
			return false;
	}
	bool by_module =
		sort_keys_have(&query->sort, KEY_DSO) && !sort_keys_have(&query->sort, KEY_SYMBOL);
	bool waits_for_lock = weighed->wait && wait_kind_class(weighed->wait) == WAITS_LOCK;
	size_t leaf = 0;
	uint64_t before = 0;
	for (size_t i = 0; i < reader->stack.count; i++) {
		size_t index = query->bottom_up ? i : reader->stack.count - 1 - i;
		struct named_frame frame = reader->stack.items[index];
		const struct function *function = function_of(reader, frame);
		uint64_t identity = function->dso_id + (by_module ? 0 : function->symbol_id * 31);
		enum code_kind kind = by_module                 ? CODE_MODULE
				      : frame.traits.is_inlined ? CODE_INLINED
								: CODE_FUNCTION;
		struct branch child = { .kind = kind,
					.frame = frame,
					.is_lock_wait = waits_for_lock && !index && !by_module };
		if ((!by_module || identity != before) &&
		    !(at = descend(tree, at, identity, child)))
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

/*
 * Adds up the totals, and links the heaviest branches, as many as the limits allow, to their
 * parents.
 */
static bool link_branches(struct tree *tree, const struct query *query, size_t *omitted)
{
	struct branch *branches = tree->branches.items;
	size_t count = tree->branches.count;
	SCOPED_FREE size_t *order = array_new(count, sizeof(*order));
	if (!order)
		return false;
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
	*omitted = count - kept;
	return true;
}

static struct code_key code_of_task(const struct branch *branch, struct arena *memory)
{
	const struct task *task = branch->kind == CODE_PROCESS ? branch->first->thread->process
							       : branch->first->thread;
	struct code_key code = { .task = task_cells(task), .dso = "" };
	code.task.comm = arena_copy_text(memory, branch->first->comm);
	code.symbol = branch->kind == CODE_THREAD_NAME
			      ? code.task.comm
			      : arena_printf(memory, "%s (%d)", task->def.name, task_number(task));
	return code;
}

static void add_row(const struct tree *tree, const struct branch *branch, struct table *table)
{
	static const char *const kinds[] = {
		[CODE_FUNCTION] = "function", [CODE_INLINED] = "inlined",
		[CODE_MODULE] = "dso",        [CODE_THREAD] = "tid",
		[CODE_PROCESS] = "pid",       [CODE_THREAD_NAME] = "comm"
	};
	struct code_key code =
		branch->first ? code_of_task(branch, &table->memory)
			      : code_key_of_function(function_of(&tree->reader, branch->frame));
	double whole = tree->branches.items->total;
	code.kind = branch->kind;
	code.symbol = code.kind == CODE_MODULE ? code.dso : code.symbol;
	TABLE_ADD(table, code, kinds[code.kind], branch->depth - 1, (int64_t)branch->path,
		  branch->samples, llround(branch->self), llround(branch->total),
		  llround(branch->off_cpu), 100 * branch->self / whole, 100 * branch->total / whole,
		  branch->frame.traits, *text_or_empty(code.symbol) == '[', branch->is_lock_wait);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	struct tree tree = { .reader = { store, query, .effort = EFFORT_CHEAP } };
	const struct profile *profile = &tree.reader.profile;
	unsigned options = WALK_UNSAMPLED | WALK_ANY_FRAME |
			   (sort_keys_have_task(&query->sort) ? WALK_BY_THREAD : 0);
	table->failed |= !VEC_PUSH(&tree.branches, (struct branch){ 0 }) ||
			 !stack_reader_walk(&tree.reader, options, add_stack, &tree) ||
			 !link_branches(&tree, query, &table->omitted);
	const struct column columns[] = {
		COLUMN(depth, INTEGER, COLUMN_DEPTH | COLUMN_FOR_SCRIPTS),
		COLUMN(kind, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
		NAMED_COLUMN("dso", code.dso, TEXT, COLUMN_KEY | COLUMN_WIDE),
		NAMED_COLUMN("symbol", code.symbol, TEXT,
			     COLUMN_KEY | COLUMN_WIDE | COLUMN_INDENTED),
		COLUMN(samples, INTEGER),
		WEIGHT_COLUMN(self, profile, 0),
		WEIGHT_COLUMN(total, profile, 0),
		COLUMN(self_pct, PERCENT),
		COLUMN(total_pct, PERCENT),
		COLUMN(path, INTEGER, COLUMN_FOR_SCRIPTS),
		WEIGHT_COLUMN(off_cpu, profile, COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
	stack_reader_add_notes(&tree.reader, table);
	const struct branch *branches = tree.branches.items;
	for (size_t at = table->failed ? 0 : branches->first_child; at;) {
		add_row(&tree, &branches[at], table);
		size_t next = branches[at].first_child;
		for (; !next && at; at = branches[at].parent)
			next = branches[at].next_sibling;
		at = next;
	}
	stack_reader_free(&tree.reader);
	GROUPS_FREE(&tree.branches);
}

const struct view view_tree = { "tree", "The call tree, by callers or by callees", FILTER_SAMPLES,
				LANETOP_ROLE_SAMPLE, .run = run };
