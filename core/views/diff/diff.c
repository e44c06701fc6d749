#include "views/diff/diff.h"

#include <math.h>
#include <string.h>

#include "query/stacks/profile.h"
#include "views/diff/measures.h"

/* A table has hundreds of rows, so two standard deviations would be passed by chance. */
#define NOISE_DEVIATIONS 3

const struct view *const diff_views[] = { &view_hotspots, &view_threads, &view_waits,
					  &view_counters, NULL };

bool diff_can_compare(const struct view *view)
{
	const struct view *const *listed = diff_views;
	while (*listed && *listed != view)
		listed++;
	return *listed != NULL;
}

enum {
	BEFORE,
	AFTER,
	SIDES
};

struct pair {
	const struct measure *named_by;
	struct measure sums[SIDES];
	double rank;
};

struct comparison {
	struct table tables[SIDES];
	struct measures measures[SIDES];
	VEC(struct pair) pairs;
};

/* What has no twin of the same name on the other side is matched by its likeness. */
static bool match(struct comparison *comparison)
{
	struct map sides = { 0 };
	struct map index = { 0 };
	bool whole = true;
	for (int side = 0; side < SIDES; side++)
		VEC_EACH(measure, &comparison->measures[side].list)
			whole &= map_set_number(&sides, measure->identity,
						map_number(&sides, measure->identity) + 1);
	for (int side = 0; side < SIDES; side++)
		VEC_EACH(measure, &comparison->measures[side].list) {
			struct map_slot *slot =
				map_insert(&index, map_number(&sides, measure->identity) == SIDES ||
								   !measure->likeness
							   ? measure->identity
							   : measure->likeness);
			if (!(whole &= slot && (slot->number ||
						VEC_PUSH(&comparison->pairs, (struct pair){ 0 }))))
				break;
			slot->number = slot->number ? slot->number : comparison->pairs.count;
			struct pair *pair = &comparison->pairs.items[slot->number - 1];
			struct measure *sum = &pair->sums[side];
			pair->named_by = sum->identity ? pair->named_by : measure;
			*sum = (struct measure){ .identity = 1,
						 .value = sum->value + measure->value,
						 .share_pct = sum->share_pct + measure->share_pct,
						 .variance = sum->variance + measure->variance };
		}
	map_free(&sides);
	map_free(&index);
	return whole;
}

static void complete(const struct comparison *comparison, struct pair *pair, bool by_share)
{
	struct measure *sums = pair->sums;
	for (int side = 0; side < SIDES; side++) {
		double absent = comparison->measures[side].absent;
		if (!sums[side].identity)
			sums[side] = (struct measure){ .value = absent,
						       .share_pct = absent,
						       .variance = absent };
	}
	double change = sums[AFTER].value - sums[BEFORE].value;
	/* Counters have different units, so they are ranked by how much of themselves they changed.
	 */
	if (isnan(pair->named_by->share_pct))
		pair->rank = fabs(change) / fmax(fabs(sums[BEFORE].value), fabs(sums[AFTER].value));
	else
		pair->rank =
			fabs(by_share ? sums[AFTER].share_pct - sums[BEFORE].share_pct : change);
	pair->rank = isnan(pair->rank) ? -1 : pair->rank;
}

static int by_rank(const void *left, const void *right)
{
	const struct pair *a = left;
	const struct pair *b = right;
	int order = ORDER(b->rank, a->rank);
	return order ? order : ORDER(a->named_by->identity, b->named_by->identity);
}

/* NaN where the figures were not sampled. */
static double deviations(const struct pair *pair, bool by_share)
{
	double change = 0;
	double variance = 0;
	for (int side = 0; side < SIDES; side++) {
		const struct measure *sum = &pair->sums[side];
		double scale = by_share && sum->value > 0 ? sum->share_pct / sum->value : 1;
		change += (side == AFTER ? scale : -scale) * sum->value;
		variance += scale * scale * sum->variance;
	}
	return change == 0 && !isnan(variance) ? 0 : fabs(change) / sqrt(variance);
}

static void put_value(struct table *table, enum column_type type, double value)
{
	if (type == COLUMN_QUANTITY)
		table_put_real(table, value);
	else
		table_put_if(table, isfinite(value), isfinite(value) ? llround(value) : 0);
}

static void put_pair(const struct measures *measures, const struct pair *pair, bool by_share,
		     struct table *table)
{
	const struct measure *before = &pair->sums[BEFORE];
	const struct measure *after = &pair->sums[AFTER];
	for (size_t i = 0; i < measures->key_count; i++)
		table_put_text(table, pair->named_by->keys[i]);
	put_value(table, measures->type, before->value);
	put_value(table, measures->type, after->value);
	put_value(table, measures->type, after->value - before->value);
	table_put_real(table, 100 * (after->value - before->value) / fabs(before->value));
	table_put_real(table, before->share_pct);
	table_put_real(table, after->share_pct);
	table_put_real(table, after->share_pct - before->share_pct);
	table_put_if(table, !isnan(deviations(pair, by_share)),
		     deviations(pair, by_share) < NOISE_DEVIATIONS);
}

static void add_columns(const struct view *view, const struct comparison *comparison,
			struct table *table)
{
	const struct measures *measures = &comparison->measures[AFTER];
	unsigned estimated = measures->estimated || comparison->measures[BEFORE].estimated
				     ? COLUMN_ESTIMATED
				     : 0;
	unsigned of_shares = view == &view_counters ? COLUMN_FOR_SCRIPTS : 0;
	const struct column figures[] = {
		{ "before", measures->type, estimated },
		{ "after", measures->type, estimated },
		{ "change", measures->type, estimated | COLUMN_SIGNED },
		{ "change_pct", COLUMN_PERCENT, COLUMN_SIGNED },
		{ "before_pct", COLUMN_PERCENT, of_shares },
		{ "after_pct", COLUMN_PERCENT, of_shares },
		{ "share_change", COLUMN_POINTS, of_shares | COLUMN_SIGNED },
		{ "noise", COLUMN_BOOLEAN, view == &view_hotspots ? 0 : COLUMN_FOR_SCRIPTS },
	};
	table_add_columns(table, measures->key_columns, measures->key_count);
	table_add_columns(table, figures, COUNT_OF(figures));
}

static bool has_note(const struct table *table, const char *text)
{
	VEC_EACH(note, &table->notes)
		if (strcmp(*note, text) == 0)
			return true;
	return false;
}

static void add_notes(const struct comparison *comparison, struct table *table)
{
	const struct table *tables = comparison->tables;
	int64_t before_ns = tables[BEFORE].to_ns - tables[BEFORE].from_ns;
	int64_t after_ns = tables[AFTER].to_ns - tables[AFTER].from_ns;
	if (MAX(before_ns, after_ns) - MIN(before_ns, after_ns) > before_ns / 10)
		table_note(table,
			   "Before lasted %s, and after %s; unless both did the same work, go by "
			   "the change in share.",
			   format_duration(before_ns).text, format_duration(after_ns).text);
	for (int side = 0; side < SIDES; side++)
		VEC_EACH(note, &tables[side].notes)
			table_note(table, "%s%s",
				   has_note(&tables[!side], *note) ? ""
				   : side == BEFORE                ? "Before: "
								   : "After: ",
				   *note);
}

/* Two clocks can be compared, but other events only with themselves. */
static const char *event_for_before(const struct query *query, struct side before,
				    struct side after)
{
	if (query_is_off_cpu(query))
		return query->event;
	struct query asked = { .from_ns = after.from_ns,
			       .to_ns = after.to_ns,
			       .event = query->event };
	const struct track *later = profile_event(after.store, &asked);
	asked = (struct query){ .from_ns = before.from_ns,
				.to_ns = before.to_ns,
				.event = query->event };
	const struct track *earlier = profile_event(before.store, &asked);
	return !later || (earlier && strcmp(earlier->unit, "ns") == 0 &&
			  strcmp(later->unit, "ns") == 0)
		       ? query->event
		       : later->name;
}

static int measure_sides(const struct view *view, const struct query *query,
			 const struct side *sides, struct comparison *comparison)
{
	int err = 0;
	for (int side = 0; !err && side < SIDES; side++) {
		struct query asked = *query;
		asked.from_ns = sides[side].from_ns;
		asked.to_ns = sides[side].to_ns;
		asked.limit = 0;
		asked.no_inline =
			true; /* a rebuild leaves only one side with its debug information */
		asked.filter.percent_limit = 0;
		asked.event = side == BEFORE ? event_for_before(query, sides[BEFORE], sides[AFTER])
					     : query->event;
		err = query_run(sides[side].store, view, &asked, &comparison->tables[side]);
		if (!err && !measures_from(view, query, &comparison->tables[side],
					   &comparison->measures[side]))
			err = -ENOMEM;
	}
	return err;
}

int diff_run(const struct view *view, const struct query *query, struct side before,
	     struct side after, bool by_share, struct table *table)
{
	struct comparison comparison = { 0 };
	int err = measure_sides(view, query, (struct side[]){ before, after }, &comparison);
	if (!err && !match(&comparison))
		err = -ENOMEM;
	if (!err) {
		table->view = comparison.measures[AFTER].view;
		table->from_ns = comparison.tables[AFTER].from_ns;
		table->to_ns = comparison.tables[AFTER].to_ns;
		table->timeless = before.store != after.store;
		add_columns(view, &comparison, table);
		add_notes(&comparison, table);
		VEC_EACH(pair, &comparison.pairs)
			complete(&comparison, pair, by_share);
		VEC_SORT(&comparison.pairs, by_rank);
		VEC_EACH(pair, &comparison.pairs) {
			const struct measure *sums = pair->sums;
			bool is_nothing = view != &view_counters && sums[BEFORE].value == 0 &&
					  sums[AFTER].value == 0;
			if (!is_nothing && !(fmax(sums[BEFORE].share_pct, sums[AFTER].share_pct) <
					     query->filter.percent_limit))
				put_pair(&comparison.measures[AFTER], pair, by_share, table);
		}
	}
	if (query->limit)
		table_limit(table, query->limit);
	for (int side = 0; side < SIDES; side++) {
		table_free(&comparison.tables[side]);
		measures_free(&comparison.measures[side]);
	}
	VEC_FREE(&comparison.pairs);
	return err || !table->failed ? err : -ENOMEM;
}
