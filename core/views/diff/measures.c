#include "views/diff/measures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct builder {
	struct measures *measures;
	struct map index;
	bool failed;
};

static void add(struct builder *builder, const char *const *keys, struct measure measure)
{
	struct measures *measures = builder->measures;
	for (size_t i = 0; i < MOST_KEYS && keys[i]; i++)
		measure.identity = hash_text(measure.identity + i + 1, keys[i]);
	struct map_slot *slot = map_insert(&builder->index, measure.identity);
	if (slot && slot->number) {
		struct measure *same = &measures->list.items[slot->number - 1];
		same->value += measure.value;
		same->share_pct += measure.share_pct;
		same->variance += measure.variance;
	} else if (slot && VEC_PUSH(&measures->list, measure)) {
		slot->number = measures->list.count;
		for (size_t i = 0; i < MOST_KEYS && keys[i]; i++)
			builder->failed |= !(VEC_LAST(&measures->list)->keys[i] = strdup(keys[i]));
	} else {
		builder->failed = true;
	}
}

/* Compilers name their copies of a function anew in each build: "f.isra.0", "f() [clone .cold]". */
static size_t length_without_clone(const char *symbol)
{
	static const char *const marks[] = { " [clone .", ".isra.",     ".constprop.", ".part.",
					     ".cold",     ".lto_priv.", ".llvm.",      ".__uniq." };
	size_t length = strlen(symbol);
	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		const char *mark = strstr(symbol, marks[i]);
		length = mark ? MIN(length, (size_t)(mark - symbol)) : length;
	}
	return length;
}

static void from_hotspots(struct builder *builder, const struct query *query,
			  const struct table *table)
{
	struct measures *measures = builder->measures;
	double sampled = 0;
	double samples = 0;
	measures->key_count = (size_t)table_column(table, "samples");
	measures->type = table->columns.items[table_column(table, "self")].type;
	measures->absent = table->unmeasured ? NAN : 0;
	measures->estimated = table_is_estimated(table, "self");
	for (size_t i = 0; i < measures->key_count; i++)
		measures->key_columns[i] =
			(struct column){ table->columns.items[i].name, COLUMN_TEXT,
					 table->columns.items[i].flags };
	for (size_t row = 0; row < table_rows(table); row++) {
		samples += table_value(table, row, "samples");
		sampled += table_value(table, row, "samples") > 0 ? table_value(table, row, "self")
								  : 0;
	}

	for (size_t row = 0; row < table_rows(table); row++) {
		const char *keys[MOST_KEYS] = { 0 };
		struct label ids[MOST_KEYS];
		const char *symbol = table_word(table, row, "symbol");
		struct measure measure = {
			.value = table_value(table, row, query->children ? "total" : "self"),
			.share_pct =
				table_value(table, row, query->children ? "total_pct" : "self_pct"),
			.likeness = *symbol && *symbol != '['
					    ? hash_bytes(0, symbol, length_without_clone(symbol))
					    : 0
		};
		/* A count of samples varies by its square root. */
		measure.variance = measure.value * (samples > 0 ? sampled / samples : 0);
		for (int i = 0; i < (int)measures->key_count; i++) {
			ids[i] = table_label(table, row, i);
			keys[i] = table->columns.items[i].type == COLUMN_TEXT
					  ? table_text(table, row, i)
					  : ids[i].text;
			if (measure.likeness && !(table->columns.items[i].flags & COLUMN_WIDE))
				measure.likeness = hash_text(measure.likeness, keys[i]);
		}
		add(builder, keys, measure);
	}
}

/* Threads go by name. A main thread has its program's, which a rebuild may change. */
static void from_threads(struct builder *builder, const struct table *table)
{
	static const char *const columns[] = {
		[STATE_RUNNING] = "running_ns", "runnable_ns", "sleeping_ns", "blocked_ns"
	};
	struct measures *measures = builder->measures;
	*measures = (struct measures){ measures->view,
				       { { "comm", COLUMN_TEXT, 0 }, { "state", COLUMN_TEXT, 0 } },
				       2,
				       COLUMN_DURATION,
				       NAN,
				       false,
				       { 0 } };
	double whole_ns = 0;
	for (size_t row = 0; row < table_rows(table); row++)
		for (int state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
			const char *keys[MOST_KEYS] = { table_word(table, row, "comm"),
							state_name(state) };
			double ns = table_value(table, row, columns[state]);
			bool is_main =
				table_value(table, row, "pid") == table_value(table, row, "tid");
			measures->estimated |= table_is_estimated(table, columns[state]);
			if (isnan(ns))
				continue;
			add(builder, keys,
			    (struct measure){ .value = ns,
					      .variance = NAN,
					      .likeness = is_main ? (uint64_t)state : 0 });
			whole_ns += ns;
			measures->absent = 0;
		}
	VEC_EACH(measure, &measures->list)
		measure->share_pct = 100 * measure->value / whole_ns;
}

static void from_counters(struct builder *builder, const struct table *table)
{
	struct measures *measures = builder->measures;
	*measures = (struct measures){ measures->view,
				       { { "track", COLUMN_TEXT, 0 },
					 { "comm", COLUMN_TEXT, 0 },
					 { "unit", COLUMN_TEXT, 0 } },
				       3,
				       COLUMN_QUANTITY,
				       NAN,
				       false,
				       { 0 } };
	for (size_t row = 0; row < table_rows(table); row++) {
		const char *keys[MOST_KEYS] = { table_word(table, row, "track"),
						table_word(table, row, "comm"),
						table_word(table, row, "unit") };
		if (strcmp(table_word(table, row, "role"), ROLE_OWN_CPU) != 0 &&
		    !isnan(table_value(table, row, "mean")))
			add(builder, keys,
			    (struct measure){ .value = table_value(table, row, "mean"),
					      .share_pct = NAN,
					      .variance = NAN,
					      .likeness =
						      hash_text(hash_text(0, keys[0]), keys[2]) });
	}
}

/* A pipe or a socket has another number in each run, so it can also match by its site alone. */
static void from_waits(struct builder *builder, const struct table *table)
{
	struct measures *measures = builder->measures;
	*measures = (struct measures){ measures->view,
				       { { "kind", COLUMN_TEXT, 0 },
					 { "object", COLUMN_TEXT, COLUMN_WIDE },
					 { "site", COLUMN_TEXT, COLUMN_WIDE } },
				       3,
				       COLUMN_DURATION,
				       table->unmeasured ? NAN : 0,
				       table_is_estimated(table, "wait_ns"),
				       { 0 } };
	double whole_ns = 0;
	for (size_t row = 0; row < table_rows(table); row++)
		whole_ns += table_value(table, row, "wait_ns");
	for (size_t row = 0; row < table_rows(table); row++) {
		const char *keys[MOST_KEYS] = { table_word(table, row, "kind"),
						table_word(table, row, "object"),
						table_word(table, row, "site") };
		double ns = table_value(table, row, "wait_ns");
		uint64_t site =
			hash_bytes(hash_text(0, keys[0]), keys[2], length_without_clone(keys[2]));
		add(builder, keys,
		    (struct measure){ .value = ns,
				      .share_pct = 100 * ns / whole_ns,
				      .variance = NAN,
				      .likeness =
					      hash_bytes(site, keys[1], strcspn(keys[1], "[")) });
	}
}

bool measures_from(const struct view *view, const struct query *query, const struct table *table,
		   struct measures *measures)
{
	struct builder builder = { measures, { 0 }, false };
	measures->view = view == &view_hotspots  ? "hotspots_diff"
			 : view == &view_threads ? "threads_diff"
			 : view == &view_waits   ? "waits_diff"
						 : "counters_diff";
	if (view == &view_hotspots)
		from_hotspots(&builder, query, table);
	else if (view == &view_threads)
		from_threads(&builder, table);
	else if (view == &view_waits)
		from_waits(&builder, table);
	else
		from_counters(&builder, table);
	map_free(&builder.index);
	return !builder.failed;
}

void measures_free(struct measures *measures)
{
	VEC_EACH(measure, &measures->list)
		for (size_t i = 0; i < MOST_KEYS; i++)
			free(measure->keys[i]);
	VEC_FREE(&measures->list);
}
