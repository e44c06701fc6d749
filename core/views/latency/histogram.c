#include "views/latency/histogram.h"

#include "views/latency/instances.h"

#define ROW struct histogram_row
#define BUCKETS 48
#define FULL_BAR "########################################"

struct counts {
	struct instance first;
	int64_t calls[BUCKETS];
};

typedef GROUPS(struct counts) count_groups;

/*
 * The bounds are 1 us, 2 us and so on to 512 us, then 1 ms to 512 ms, and then 1 s and its doubles.
 */
static int64_t bound_ns(size_t bucket)
{
	static const int64_t units[] = { US, MS, SECOND };
	size_t unit = MIN((bucket - 1) / 10, COUNT_OF(units) - 1);
	return bucket ? units[unit] << (bucket - 1 - 10 * unit) : 0;
}

static bool add(void *groups, const struct instance *instance)
{
	struct counts *counts = GROUP_FOR((count_groups *)groups, instance_key(instance),
					  (struct counts){ .first = *instance });
	if (counts)
		counts->calls[BISECT(i, BUCKETS - 1, bound_ns(i + 1) <= instance->duration_ns)]++;
	return counts != NULL;
}

static void add_rows(const struct counts *counts, struct table *table)
{
	size_t first = BUCKETS;
	size_t last = 0;
	int64_t most = 1;
	for (size_t i = 0; i < BUCKETS; i++) {
		first = counts->calls[i] ? MIN(first, i) : first;
		last = counts->calls[i] ? i : last;
		most = MAX(most, counts->calls[i]);
	}
	const int64_t width = (int64_t)strlen(FULL_BAR);
	for (size_t i = first; i <= last; i++)
		TABLE_ADD(table, counts->first.name, instance_kind_name(counts->first.kind),
			  bound_ns(i), bound_ns(i + 1), counts->calls[i],
			  .bar = &FULL_BAR[width - (counts->calls[i] * width + most - 1) / most]);
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(name, TEXT, COLUMN_KEY),
		COLUMN(from_ns, DURATION, COLUMN_KEY),
		COLUMN(to_ns, DURATION, COLUMN_KEY),
		COLUMN(calls, INTEGER),
		COLUMN(bar, TEXT, COLUMN_WIDE),
		COLUMN(kind, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_GROUPS count_groups groups = { 0 };
	table->failed |= !instances_visit(store, query, add, &groups);
	VEC_EACH(counts, &groups)
		add_rows(counts, table);
	TABLE_MARK_ESTIMATED(table, instances_add_notes(store, query, table), AT(calls));
}

const struct view view_histogram = {
	"histogram", "How many calls of each probe or marker had each length; see --of",
	FILTER_TASKS, ROLES_OF_INSTANCES, .run = run
};
