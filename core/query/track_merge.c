#include "query/track_merge.h"

static bool is_earlier(const struct feed *a, const struct feed *b)
{
	int order = ORDER(a->time_ns, b->time_ns);
	return order ? order < 0 : a->track->def.id < b->track->def.id;
}

/* False if the two are in order. */
static bool swap_up(feed_heap *feeds, size_t child)
{
	struct feed *parent = &feeds->items[(child - 1) / 2];
	if (!is_earlier(&feeds->items[child], parent))
		return false;
	struct feed earlier = feeds->items[child];
	feeds->items[child] = *parent;
	*parent = earlier;
	return true;
}

bool feeds_add(feed_heap *feeds, const struct track *track, int64_t from_ns)
{
	struct feed feed = { track, series_from(&track->series, from_ns), .before = STATE_NONE };
	if (!feed.at.row)
		return true;
	feed.time_ns = feed.at.row->time_ns;
	if (!VEC_PUSH(feeds, feed))
		return false;
	for (size_t at = feeds->count - 1; at && swap_up(feeds, at);)
		at = (at - 1) / 2;
	return true;
}

const struct feed *feeds_first(const feed_heap *feeds, int64_t to_ns)
{
	return feeds->count && feeds->items->time_ns < to_ns ? feeds->items : NULL;
}

void feeds_advance(feed_heap *feeds)
{
	struct feed *items = feeds->items;
	items->before = items->at.row->state;
	cursor_next(&items->at);
	if (items->at.row)
		items->time_ns = items->at.row->time_ns;
	else
		items[0] = items[--feeds->count];
	for (size_t child = 1; child < feeds->count; child = 2 * child + 1) {
		child += child + 1 < feeds->count && is_earlier(&items[child + 1], &items[child]);
		if (!swap_up(feeds, child))
			return;
	}
}
