#include "export/html/tables.h"

#include "export/export.h"
#include "query/run.h"
#include "views/cpu/hotspots.h"
#include "views/diff/news.h"
#include "views/latency/histogram.h"
#include "views/latency/latency.h"

#define MOST_ROWS 2000
#define MOST_DISTRIBUTIONS 200
#define MOST_LISTED_FUNCTIONS 10
#define LEAST_LISTED_PCT 1
#define LEAST_BRANCH_PCT 0.05

struct tables {
	const struct export *export;
	struct printer json;
	int err;
};

/* The table is filled in unless there has been a failure. */
static void run(struct tables *tables, const struct view *view, const struct query *query,
		struct table *table)
{
	tables->err =
		tables->err ? tables->err : query_run(tables->export->store, view, query, table);
}

/* The page learns of rows that are left out from a note. */
static void print(struct tables *tables, struct table *table)
{
	if (tables->err)
		return;
	if (table->omitted)
		table_note(table, "The page leaves out %zu smaller rows of %s.", table->omitted,
			   table->view);
	fputs(tables->json.tables ? "," : "", tables->json.out);
	tables->err = printer_print(&tables->json, table);
}

static void add_view(struct tables *tables, const struct view *view, const struct query *query)
{
	SCOPED(table_free) struct table table = { 0 };
	run(tables, view, query, &table);
	print(tables, &table);
}

static void add_distributions(struct tables *tables, struct query query)
{
	SCOPED(table_free) struct table latency = { 0 };
	SCOPED(table_free) struct table histogram = { 0 };
	SCOPED(map_free) struct map shown = { 0 };
	if (!query.of.name && query.of.kind == INSTANCES_MARKERS)
		query.of.kind = INSTANCES_ALL;
	query.limit = MOST_DISTRIBUTIONS;
	run(tables, &view_latency, &query, &latency);
	EACH_ROW(const struct latency_row, row, &latency)
		map_insert(&shown, hash_text(name_id(row->kind), row->of.name));
	query.limit = 0;
	run(tables, &view_histogram, &query, &histogram);
	struct histogram_row *kept = histogram.rows;
	size_t count = 0;
	EACH_ROW(const struct histogram_row, row, &histogram)
		if (map_find(&shown, hash_text(name_id(row->kind), row->name)))
			kept[count++] = *row;
	histogram.row_count = count;
	print(tables, &latency);
	print(tables, &histogram);
}

/* A table that is about one function has a name such as "source main". */
static void add_code(struct tables *tables, struct query query, const char *function)
{
	const struct view *const shown[] = { &view_source, &view_assembly };
	query.function = function;
	query.limit = 0;
	for (size_t i = 0; i < COUNT_OF(shown); i++) {
		SCOPED(table_free) struct table table = { 0 };
		run(tables, shown[i], &query, &table);
		table.view = text_or_empty(
			arena_printf(&table.memory, "%s %s", shown[i]->name, function));
		print(tables, &table);
	}
}

static void add_hottest_code(struct tables *tables, const struct query *query)
{
	SCOPED(table_free) struct table hotspots = { 0 };
	SCOPED(map_free) struct map listed = { 0 };
	struct query real = *query;
	real.no_inline = true;
	real.children = false;
	run(tables, &view_hotspots, &real, &hotspots);
	if (query->function && map_insert(&listed, name_id(query->function)))
		add_code(tables, *query, query->function);
	EACH_ROW(const struct hotspot_row, row, &hotspots) {
		const char *name = row->code.symbol;
		if (listed.count < MOST_LISTED_FUNCTIONS && row->self_pct >= LEAST_LISTED_PCT &&
		    *name != '[' && *row->code.dso != '[' && !map_find(&listed, name_id(name)) &&
		    map_insert(&listed, name_id(name)))
			add_code(tables, *query, name);
	}
}

static void add_comparison(struct tables *tables, struct query query, struct baseline baseline)
{
	const struct view *const compared[] = { &view_hotspots, &view_waits, &view_tree };
	struct side after = { tables->export->store, query.from_ns, query.to_ns };
	SCOPED(table_free) struct table news = { 0 };
	tables->err = tables->err ? tables->err : news_run(&query, baseline.side, after, &news);
	print(tables, &news);
	for (size_t i = 0; !tables->err && i < COUNT_OF(compared); i++) {
		SCOPED(table_free) struct table table = { 0 };
		if (compared[i] == &view_tree) {
			query.limit = 0;
			query.filter.percent_limit = LEAST_BRANCH_PCT;
		}
		tables->err = diff_run(compared[i], &query, baseline.side, after, baseline.by_share,
				       &table);
		print(tables, &table);
	}
}

int page_tables_prepare(struct export *export)
{
	const struct printer *printer = export->printer;
	size_t size_bytes;
	FILE *out = open_memstream(&export->prepared, &size_bytes);
	if (!out)
		return -ENOMEM;
	struct tables tables = { export, .json = { &format_json, .out = out } };
	struct query asked = *export->query;
	asked.sort = (struct sort_keys){ 0 };
	asked.bottom_up = false;
	asked.idle_last = true;
	asked.filter.percent_limit = 0;
	asked.limit = MOST_ROWS;
	fputc('[', out);
	const struct view *const shown[] = { &view_locks, &view_holders, &view_waits,
					     &view_stalls };
	for (size_t i = 0; i < COUNT_OF(shown); i++)
		add_view(&tables, shown[i], &asked);
	add_distributions(&tables, asked);
	struct query on_cpu = query_on_cpu(&asked);
	if (printer->with_source)
		add_hottest_code(&tables, &on_cpu);
	if (printer->baseline.side.store)
		add_comparison(&tables, asked, printer->baseline);
	fputc(']', out);
	printer_free(&tables.json);
	return fclose(out) != 0 ? -ENOMEM : tables.err;
}
