/* The time in each of a program's own markers. Slices are cut to the range. */
#include "query/usage.h"

#define DEEPEST 64

struct sum {
	uint32_t label;
	bool is_instant;
	int64_t count, total_ns, self_ns, max_ns;
};

struct sums {
	const struct query *query;
	struct map index;
	VEC(struct sum) all;
};

static struct sum *sum_for(struct sums *sums, uint32_t label, bool is_instant)
{
	struct map_slot *slot = map_insert(&sums->index, pair_key(is_instant, label));
	if (slot && !slot->number &&
	    VEC_PUSH(&sums->all, (struct sum){ label, is_instant, .count = 0 }))
		slot->number = sums->all.count;
	return slot && slot->number ? &sums->all.items[slot->number - 1] : NULL;
}

static bool is_marker(const struct track *track)
{
	return track->task && track->def.kind >= LANETOP_TRACK_SLICES &&
	       track_has_role(track, LANETOP_ROLE_MARKER);
}

bool store_has_markers(const struct store *store)
{
	VEC_EACH(track, &store->tracks)
		if (is_marker(*track))
			return true;
	return false;
}

/* A nest's tracks by depth: the outermost is the parent of the others. */
static void find_nest(const struct track *track, const struct track **nest)
{
	uint32_t outermost = track->def.parent ? track->def.parent : track->def.id;
	VEC_EACH(other, &track->task->tracks)
		if (((*other)->def.id == outermost || (*other)->def.parent == outermost) &&
		    (*other)->def.address < DEEPEST)
			nest[(*other)->def.address] = *other;
}

/* Its time is then in the total already. */
static bool is_inside_itself(const struct track *const *nest, size_t depth, uint32_t label,
			     int64_t time_ns)
{
	while (depth--) {
		const struct row *outer =
			nest[depth] ? series_at(&nest[depth]->series, time_ns).row : NULL;
		if (outer && outer->state != STATE_NONE && outer->label == label)
			return true;
	}
	return false;
}

static bool add_track(struct sums *sums, const struct track *track)
{
	const struct query *query = sums->query;
	const struct track *nest[DEEPEST + 1] = { 0 };
	size_t depth = MIN(track->def.address, DEEPEST - 1);
	find_nest(track, nest);
	for (struct cursor at = series_from(&track->series, query->from_ns);
	     at.row && at.row->time_ns < query->to_ns && !query_is_cancelled(query);
	     cursor_next(&at)) {
		if (at.row->state == STATE_NONE)
			continue;
		struct sum *sum = sum_for(sums, at.row->label, !track->series.steps);
		if (!sum)
			return false;
		sum->count++;
		if (sum->is_instant)
			continue;
		int64_t from_ns = MAX(at.row->time_ns, query->from_ns);
		int64_t to_ns = MIN(cursor_end_ns(&at), query->to_ns);
		struct totals inner =
			nest[depth + 1] ? series_totals(&nest[depth + 1]->series, from_ns, to_ns)
					: (struct totals){ 0 };
		sum->total_ns +=
			is_inside_itself(nest, depth, at.row->label, from_ns) ? 0 : to_ns - from_ns;
		sum->self_ns += to_ns - from_ns - totals_known_ns(&inner);
		sum->max_ns = MAX(sum->max_ns, to_ns - from_ns);
	}
	return true;
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		{ "name", COLUMN_TEXT, COLUMN_WIDE }, { "count", COLUMN_INTEGER, 0 },
		{ "total_ns", COLUMN_DURATION, 0 },   { "self_ns", COLUMN_DURATION, 0 },
		{ "max_ns", COLUMN_DURATION, 0 },     { "kind", COLUMN_TEXT, 0 },
	};
	table_add_columns(table, columns, COUNT_OF(columns));
	struct sums sums = { .query = query };
	bool whole = true;
	VEC_EACH(track, &store->tracks)
		if (whole && is_marker(*track) && query_has_track(query, *track))
			whole = add_track(&sums, *track);
	VEC_EACH(sum, &sums.all) {
		table_put_text(table, store_string(store, sum->label));
		table_put_integer(table, sum->count);
		table_put_if(table, !sum->is_instant, sum->total_ns);
		table_put_if(table, !sum->is_instant, sum->self_ns);
		table_put_if(table, !sum->is_instant, sum->max_ns);
		table_put_text(table, sum->is_instant ? "instant" : "slice");
	}
	table->unmeasured = !usage_find_track(store, LANETOP_ROLE_MARKER);
	if (table->unmeasured)
		table_note(table,
			   "No plugin followed markers in this run; add --plugins +markers.");
	bool lost = query_losses(store, query, LANETOP_ROLE_MARKER).any[GAP_LOST_EVENTS];
	for (size_t i = 1; lost && i + 1 < COUNT_OF(columns); i++)
		table_mark_estimated(table, columns[i].name);
	table_sort(table, table_column(table, "count"), true);
	table_sort(table, table_column(table, "total_ns"), true);
	map_free(&sums.index);
	VEC_FREE(&sums.all);
	return whole ? 0 : -ENOMEM;
}

const struct view view_markers = { "markers",
				   "The program's own markers: count, total, self and longest",
				   FILTER_TASKS, LANETOP_ROLE_MARKER, run };
