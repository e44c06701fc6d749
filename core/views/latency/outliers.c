#include "views/latency/outliers.h"

#include "views/latency/instances.h"

#define ROW struct outlier_row
#define SLOW_DIVISOR 100
/* Of either set, only about this many instances are examined, spread evenly over their lengths. */
#define MOST_EXAMINED 20000
/* A row is left out if it explains less than this share of the slow instances' time. */
#define LEAST_SHARE 0.005

struct difference {
	ROW row;
	double ns[2];    /* in a slow instance, and in a usual one */
	double stack_ns; /* of the cause whose stack the row has */
};

struct comparison {
	struct stack_reader reader;
	struct table *table;
	GROUPS(struct difference) differences;
};

/* Keeps the instances of the name that has the most time in all. */
static void keep_largest_name(instance_list *instances)
{
	SCOPED(map_free) struct map totals = { 0 };
	uint64_t largest = 0;
	VEC_EACH(instance, instances) {
		uint64_t total_ns = map_number(&totals, instance_key(instance)) +
				    (uint64_t)instance->duration_ns;
		largest =
			total_ns >= map_number(&totals, largest) ? instance_key(instance) : largest;
		map_set_number(&totals, instance_key(instance), total_ns);
	}
	VEC_KEEP_IF(instance, instances, instance_key(instance) == largest);
}

static void add_cause(struct comparison *comparison, const struct cause *cause, double ns,
		      bool is_usual)
{
	struct table *table = comparison->table;
	struct stretch_cells cells = {
		.cause = cause->state,
		.object = cause->label ? store_string(comparison->reader.store, cause->label) : NULL
	};
	stretch_set_stack(&cells, &comparison->reader, cause->stack, table);
	uint64_t key = hash_text(hash_number(hash_text(0, cause->state), cause->label),
				 text_or_empty(cells.function));
	struct difference *difference = GROUP_FOR(&comparison->differences, key,
						  (struct difference){ .row.stretch = cells });
	if ((table->failed |= !difference))
		return;
	difference->ns[is_usual] += ns;
	if (!is_usual && ns > difference->stack_ns) {
		difference->row.stretch = cells;
		difference->stack_ns = ns;
	}
}

/* Returns the mean length of the instances. */
static int64_t add_set(struct comparison *comparison, const struct instance *first, size_t count,
		       bool is_usual)
{
	const struct query *query = comparison->reader.query;
	SCOPED(spending_free)
	struct spending spending = spending_new(comparison->reader.store, query);
	size_t step = count / MOST_EXAMINED + 1;
	double examined = 0;
	double total_ns = 0;
	for (size_t i = step / 2; i < count && !query_is_cancelled(query); i += step) {
		spending_add(&spending, first[i].task, first[i].start_ns,
			     first[i].start_ns + first[i].duration_ns);
		total_ns += (double)first[i].duration_ns;
		examined++;
	}
	spending_finish(&spending);
	comparison->table->failed |= spending.failed;
	VEC_EACH(cause, &spending.causes)
		add_cause(comparison, cause, cause->ns / examined, is_usual);
	return llround(total_ns / fmax(examined, 1));
}

static void compare(struct comparison *comparison, const instance_list *instances)
{
	struct table *table = comparison->table;
	const struct instance *slowest = instances->items;
	size_t slow = (instances->count + SLOW_DIVISOR - 1) / SLOW_DIVISOR;
	int64_t slow_ns = add_set(comparison, slowest, slow, false);
	int64_t usual_ns = add_set(comparison, slowest + slow, instances->count - slow, true);
	VEC_EACH(difference, &comparison->differences) {
		ROW row = { difference->row.stretch, slowest->name,
			    llround(difference->ns[0]) - llround(difference->ns[1]),
			    llround(difference->ns[0]), llround(difference->ns[1]) };
		row.stretch.task = task_cells(slowest->task);
		row.stretch.start_ns = slowest->start_ns;
		row.stretch.duration_ns = slowest->duration_ns;
		row.stretch.running_ns = row.stretch.runnable_ns = row.stretch.waiting_ns = UNKNOWN;
		if (fmax(difference->ns[0], difference->ns[1]) >= LEAST_SHARE * (double)slow_ns)
			table_add_row(table, &row);
	}
	table_note(
		table,
		"The slowest %zu of the %s calls of '%s' took %s on average, and the others %s.%s",
		slow, format_count((double)instances->count).text, slowest->name,
		format_duration(slow_ns).text, format_duration(usual_ns).text,
		comparison->differences.count ? "" : " Nothing is known of a thread inside them.");
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	static const struct column columns[] = {
		COLUMN(name, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
		COLUMN(extra_ns, DURATION, COLUMN_SIGNED),
		COLUMN(slow_ns, DURATION),
		COLUMN(usual_ns, DURATION),
		STRETCH_CAUSE_COLUMNS,
	};
	TABLE_ADD_COLUMNS(table, columns);
	SCOPED_VEC instance_list instances = { 0 };
	struct comparison comparison = { { store, query, .effort = EFFORT_CHEAP }, .table = table };
	table->failed |= !instances_list(store, query, &instances);
	keep_largest_name(&instances);
	if (instances.count > 1)
		compare(&comparison, &instances);
	else if (instances.count)
		table_note(table,
			   "'%s' ended only once in this range, so there is nothing to compare it "
			   "with.",
			   instances.items->name);
	if (!instances.count)
		instances_add_notes(store, query, table);
	table_sort(table, AT(extra_ns), true);
	stack_reader_free(&comparison.reader);
	GROUPS_FREE(&comparison.differences);
}

const struct view view_outliers = {
	"outliers", "What the slowest 1% of a probe's or marker's calls did more of; see --of",
	FILTER_TASKS, .run = run
};
