#include "query/track_merge.h"

static bool is_earlier(const struct merged_row *a, const struct merged_row *b)
{
	int order = ORDER(a->time_ns, b->time_ns);
	return order ? order < 0 : a->track->def.id < b->track->def.id;
}

/* Swaps an item with its parent. Returns false if the two were in order already. */
static bool swap_up(track_merge *merge, size_t child)
{
	struct merged_row *parent = &merge->items[(child - 1) / 2];
	if (!is_earlier(&merge->items[child], parent))
		return false;
	struct merged_row earlier = merge->items[child];
	merge->items[child] = *parent;
	*parent = earlier;
	return true;
}

bool track_merge_add(track_merge *merge, const struct track *track, const struct query *query)
{
	struct cursor at =
		series_from(&track->series, query->page_ns ? query->page_ns - 1 : query->from_ns);
	while (at.row && at.row->time_ns < query->page_ns)
		cursor_next(&at);
	if (!at.row)
		return true;
	if (!VEC_PUSH(merge, (struct merged_row){ track, at, at.row->time_ns, STATE_NONE }))
		return false;
	for (size_t child = merge->count - 1; child && swap_up(merge, child);)
		child = (child - 1) / 2;
	return true;
}

const struct merged_row *track_merge_first(const track_merge *merge, const struct query *query)
{
	return merge->count && merge->items->time_ns < query->to_ns && !query_is_cancelled(query)
		       ? merge->items
		       : NULL;
}

void track_merge_advance(track_merge *merge)
{
	struct merged_row *items = merge->items;
	items->before = items->at.row->state;
	cursor_next(&items->at);
	if (items->at.row)
		items->time_ns = items->at.row->time_ns;
	else
		items[0] = items[--merge->count];
	for (size_t child = 1; child < merge->count; child = 2 * child + 1) {
		child += child + 1 < merge->count && is_earlier(&items[child + 1], &items[child]);
		if (!swap_up(merge, child))
			return;
	}
}

void track_merge_fill(track_merge *merge, const struct store *store, const struct query *query,
		      void (*add_row)(const struct store *store, const struct query *query,
				      const struct merged_row *row, struct table *table),
		      struct table *table)
{
	/*
	 * Each page starts with a search in every track, so a store with many tracks gets longer
	 * pages.
	 */
	size_t page_rows =
		query->page_rows ? MAX(query->page_rows, 4 * store->tracks.count) : SIZE_MAX;
	int64_t previous_ns = query->from_ns;
	for (const struct merged_row *row; (row = track_merge_first(merge, query));
	     track_merge_advance(merge)) {
		/* The next page is found by its time, so rows with equal times stay on one page. */
		if (table->row_count >= page_rows && row->time_ns > previous_ns) {
			table->next_page_ns = row->time_ns;
			break;
		}
		previous_ns = MAX(previous_ns, row->time_ns);
		add_row(store, query, row, table);
	}
	VEC_FREE(merge);
}
