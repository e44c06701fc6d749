#include "views/diff/diff.h"

#include "base/text.h"
#include "query/run.h"
#include "views/diff/tree_order.h"

#define ROW struct diff_row
/*
 * A change counts as real from this many standard deviations on. With a limit of two, some of a
 * table's hundreds of rows would pass by chance.
 */
#define NOISE_DEVIATIONS 3

enum {
	BEFORE,
	AFTER,
	SIDES
};

struct pair {
	const struct measure *named_by;
	struct sum {
		bool is_present;
		double value, share_pct, variance;
	} sums[SIDES];
	double rank;
};

struct comparison {
	struct table tables[SIDES];
	struct measures measures[SIDES];
	GROUPS(struct pair) pairs;
};

/*
 * Pairs the measures of the two sides. A measure that has the same key on both sides is paired by
 * that key, and any other by its `likeness`.
 */
static bool match(struct comparison *comparison)
{
	for (int side = 0; side < SIDES; side++)
		VEC_EACH(measure, &comparison->measures[side].list) {
			bool has_twin = map_find(&comparison->measures[!side].list.index,
						 measure->identity);
			uint64_t key = has_twin || !measure->likeness ? measure->identity
								      : measure->likeness;
			struct pair *pair = GROUP_FOR(&comparison->pairs, key, (struct pair){ 0 });
			if (!pair)
				return false;
			struct sum *sum = &pair->sums[side];
			pair->named_by = sum->is_present ? pair->named_by : measure;
			*sum = (struct sum){ true, sum->value + measure->value,
					     sum->share_pct + measure->share_pct,
					     sum->variance + measure->variance };
		}
	return true;
}

static double size_of(const struct pair *pair, bool by_share)
{
	const struct sum *sums = pair->sums;
	/* fmax turns an unknown figure into 0. */
	return by_share ? fmax(sums[BEFORE].share_pct, 0) + fmax(sums[AFTER].share_pct, 0)
			: fmax(sums[BEFORE].value, 0) + fmax(sums[AFTER].value, 0);
}

/* Fills in the side that lacks the measure, and ranks the pair. */
static void complete(const struct comparison *comparison, struct pair *pair, bool by_share)
{
	struct sum *sums = pair->sums;
	for (int side = 0; side < SIDES; side++) {
		double absent = comparison->measures[side].absent;
		if (!sums[side].is_present)
			sums[side] = (struct sum){ false, absent, absent, absent };
	}
	double change = sums[AFTER].value - sums[BEFORE].value;
	if (comparison->measures[AFTER].is_tree)
		pair->rank = size_of(pair, by_share);
	/* Counters have different units, so they are ranked by their relative change. */
	else if (isnan(pair->named_by->share_pct))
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
	order = order ? order : ORDER(a->named_by->key.depth, b->named_by->key.depth);
	return order ? order : ORDER(a->named_by->identity, b->named_by->identity);
}

bool diff_is_noise(double change, double variance)
{
	return change == 0 || fabs(change) < NOISE_DEVIATIONS * sqrt(variance);
}

/* Gives the column `noise`, which is unknown if the figures were not sampled. */
static int64_t noise_of(const struct pair *pair, bool by_share)
{
	double change = 0;
	double variance = 0;
	for (int side = 0; side < SIDES; side++) {
		const struct sum *sum = &pair->sums[side];
		double scale = by_share && sum->value > 0 ? sum->share_pct / sum->value : 1;
		change += (side == AFTER ? scale : -scale) * sum->value;
		variance += scale * scale * sum->variance;
	}
	return known_if(!isnan(variance), diff_is_noise(change, variance));
}

static union diff_value value_of(enum column_type type, double value)
{
	if (type == COLUMN_QUANTITY)
		return (union diff_value){ .real = value };
	return (union diff_value){ .integer = isfinite(value) ? llround(value) : UNKNOWN };
}

static void add_pair(enum column_type type, const struct pair *pair, bool by_share,
		     struct table *table)
{
	const struct sum *before = &pair->sums[BEFORE];
	const struct sum *after = &pair->sums[AFTER];
	double change = after->value - before->value;
	struct diff_key key = pair->named_by->key;
	key.code = code_key_copy(key.code, &table->memory);
	TABLE_ADD(table, key, value_of(type, before->value), value_of(type, after->value),
		  value_of(type, change), 100 * change / fabs(before->value), before->share_pct,
		  after->share_pct, after->share_pct - before->share_pct, noise_of(pair, by_share),
		  before->variance + after->variance, size_of(pair, by_share));
}

static void add_columns(const struct view *view, const struct comparison *comparison,
			struct table *table)
{
	const struct measures *measures = &comparison->measures[AFTER];
	bool is_estimate = measures->estimated || comparison->measures[BEFORE].estimated;
	unsigned estimated = is_estimate ? COLUMN_ESTIMATED : 0;
	unsigned of_shares = view == &view_counters ? COLUMN_FOR_SCRIPTS : 0;
	const struct column figures[] = {
		{ "before", measures->type, estimated, AT(before), 0 },
		{ "after", measures->type, estimated, AT(after), 0 },
		{ "change", measures->type, estimated | COLUMN_SIGNED, AT(change), 0 },
		COLUMN(change_pct, PERCENT, COLUMN_SIGNED),
		COLUMN(before_pct, PERCENT, of_shares),
		COLUMN(after_pct, PERCENT, of_shares),
		COLUMN(share_change, POINTS, of_shares | COLUMN_SIGNED),
		COLUMN(noise, BOOLEAN,
		       view == &view_hotspots || measures->is_tree ? 0 : COLUMN_FOR_SCRIPTS),
	};
	table_add_columns(table, sizeof(ROW), measures->columns.items, measures->columns.count);
	TABLE_ADD_COLUMNS(table, figures);
	static const struct column depth[] = { NAMED_COLUMN("depth", key.depth, INTEGER,
							    COLUMN_DEPTH | COLUMN_FOR_SCRIPTS) };
	if (measures->is_tree)
		TABLE_ADD_COLUMNS(table, depth);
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
	static const char *const prefixes[SIDES] = { "Before: ", "After: " };
	for (int side = 0; side < SIDES; side++)
		VEC_EACH(note, &tables[side].notes)
			table_note(table, "%s%s",
				   table_has_note(&tables[!side], *note) ? "" : prefixes[side],
				   *note);
}

/*
 * Whether the event that a query means on one side is a clock. Copies its name, or "" if there is
 * none.
 */
static bool find_event(const struct query *query, struct side side, char *name, size_t name_bytes)
{
	store_lock_read(side.store);
	const struct track *track = profile_event(
		side.store, &(struct query){ side.from_ns, side.to_ns, .event = query->event });
	bool is_clock = track && strcmp(track->unit, "ns") == 0;
	text_copy(name, name_bytes, track ? track->name : "");
	store_unlock(side.store);
	return is_clock;
}

static int measure_sides(const struct view *view, const struct query *query,
			 const struct side *sides, struct comparison *comparison)
{
	/* Any two clocks can be compared, but another event only with itself. */
	char events[SIDES][512];
	bool are_clocks = true;
	for (int side = 0; side < SIDES; side++)
		are_clocks &= find_event(query, sides[side], events[side], sizeof(events[side]));
	bool needs_same_event = !query_is_off_cpu(query) && !are_clocks && events[AFTER][0];
	int err = 0;
	for (int side = 0; !err && side < SIDES; side++) {
		struct query asked = *query;
		asked.from_ns = sides[side].from_ns;
		asked.to_ns = sides[side].to_ns;
		asked.limit = 0;
		/* After a rebuild, only one side still has its debug information. */
		asked.no_inline = true;
		asked.filter.percent_limit = 0;
		asked.event = side == BEFORE && needs_same_event ? events[AFTER] : query->event;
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
	if (!err) {
		table->failed = !match(&comparison);
		table->view = text_or_empty(arena_printf(&table->memory, "%s_diff", view->name));
		table->from_ns = comparison.tables[AFTER].from_ns;
		table->to_ns = comparison.tables[AFTER].to_ns;
		table->is_comparison = true;
		table->timeless = before.store != after.store;
		add_columns(view, &comparison, table);
		add_notes(&comparison, table);
		VEC_EACH(pair, &comparison.pairs)
			complete(&comparison, pair, by_share);
		VEC_SORT(&comparison.pairs, by_rank);
		VEC_EACH(pair, &comparison.pairs) {
			const struct sum *sums = pair->sums;
			bool is_nothing = view != &view_counters && sums[BEFORE].value == 0 &&
					  sums[AFTER].value == 0;
			if (!is_nothing && !(fmax(sums[BEFORE].share_pct, sums[AFTER].share_pct) <
					     query->filter.percent_limit))
				add_pair(comparison.measures[AFTER].type, pair, by_share, table);
		}
	}
	table_limit(table, query->limit);
	if (!err && comparison.measures[AFTER].is_tree)
		diff_order_as_tree(table);
	for (int side = 0; side < SIDES; side++) {
		table_free(&comparison.tables[side]);
		measures_free(&comparison.measures[side]);
	}
	GROUPS_FREE(&comparison.pairs);
	return err || !table_failed(table) ? err : -ENOMEM;
}
