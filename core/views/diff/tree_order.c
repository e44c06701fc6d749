#include "views/diff/tree_order.h"

#define ROW struct diff_row

/* Node 0 is the root, and node N is row N - 1. */
struct link {
	size_t parent, first_child, next_sibling;
};

void diff_order_as_tree(struct table *table)
{
	size_t count = table->row_count;
	SCOPED_FREE struct link *nodes = array_new(count + 1, sizeof(*nodes));
	SCOPED_VEC VEC(ROW) rows = { 0 };
	SCOPED(map_free) struct map by_path = { 0 };
	bool ok = nodes && VEC_APPEND(&rows, (const ROW *)table->rows, count);
	for (size_t i = 0; ok && i < count; i++)
		ok = map_set_number(&by_path, rows.items[i].key.path, i + 1);
	if ((table->failed |= !ok) || !count)
		return;
	for (size_t at = count; at; at--) {
		const struct diff_key *key = &rows.items[at - 1].key;
		size_t parent = map_number(&by_path, key->parent);
		/* A limit may have left the parent out. */
		if (key->depth && !parent)
			continue;
		nodes[at].parent = parent;
		nodes[at].next_sibling = nodes[parent].first_child;
		nodes[parent].first_child = at;
	}
	table->row_count = 0;
	for (size_t at = nodes->first_child; at;) {
		((ROW *)table->rows)[table->row_count++] = rows.items[at - 1];
		size_t next = nodes[at].first_child;
		for (; !next && at; at = nodes[at].parent)
			next = nodes[at].next_sibling;
		at = next;
	}
	table->omitted += count - table->row_count;
}
