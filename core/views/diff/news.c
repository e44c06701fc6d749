#include "views/diff/news.h"

#include "base/names/shorten.h"
#include "query/run.h"
#include "views/run/summary.h"

#define ROW struct news_row
#define MOST_FUNCTIONS 5
#define MOST_WAITS 3
/* Functions are named until they make up this share of all the changes that are not noise. */
#define EXPLAINED_SHARE 0.9
/*
 * Waits are not sampled, so they have no measure of noise. A change counts from these shares of the
 * wait itself and of the run's length.
 */
#define LEAST_SHARE_OF_WAIT 0.2
#define LEAST_SHARE_OF_RUN 0.05

static const struct column columns[] = {
	COLUMN(kind, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(name, TEXT, COLUMN_FOR_SCRIPTS),
	COLUMN(before, INTEGER, COLUMN_FOR_SCRIPTS),
	COLUMN(after, INTEGER, COLUMN_FOR_SCRIPTS),
	COLUMN(change_pct, PERCENT, COLUMN_FOR_SCRIPTS),
	COLUMN(noise, BOOLEAN, COLUMN_FOR_SCRIPTS),
	COLUMN(text, TEXT),
};

struct news {
	struct table *table;
	struct table functions, waits, summaries[2];
	bool is_time; /* The sampled event is a clock. */
	int64_t longer_ns;
};

static struct label amount(bool is_time, int64_t value)
{
	return is_time ? format_duration(value) : format_count((double)value);
}

static const char *short_name(struct news *news, const char *name)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	shorten_name(&text, text_or_empty(name), NAME_WIDTH_IN_SENTENCE);
	return text_or_empty(arena_copy_text(&news->table->memory, buffer_text(&text)));
}

/* "grew by 30% from 1.000s to 1.300s" */
static const char *describe_change(struct news *news, bool is_time, int64_t before, int64_t after)
{
	struct arena *memory = &news->table->memory;
	struct label from = amount(is_time, before);
	struct label to = amount(is_time, after);
	double pct = 100 * fabs((double)after / (double)before - 1);
	const char *text = !before  ? arena_printf(memory, "is new, at %s", to.text)
			   : !after ? arena_printf(memory, "is gone; it was %s", from.text)
				    : arena_printf(memory, "%s by %.*f%%, from %s to %s",
						   after > before ? "grew" : "fell", pct < 10, pct,
						   from.text, to.text);
	return text_or_empty(text);
}

static void add(struct news *news, ROW row)
{
	row.change_pct =
		row.before == UNKNOWN ? NAN : 100 * ((double)row.after / (double)row.before - 1);
	table_add_row(news->table, &row);
}

/* The rows come in the order of their changes. */
static const char *describe_main_function(struct news *news, int64_t change)
{
	EACH_ROW(const struct diff_row, row, &news->functions) {
		double share = (double)row->change.integer / (double)change;
		if (row->noise == 0 && share > 0)
			return text_or_empty(arena_printf(
				&news->table->memory, "%s in %s",
				share >= 0.5 ? ", mostly" : ", with the largest part of that",
				short_name(news, row->key.code.symbol)));
	}
	return ", and no single function stands out";
}

/* A file can claim any weight. Half of the range is kept free, so that totals can be subtracted. */
static bool can_add(int64_t total, int64_t value)
{
	return fabs((double)total) + fabs((double)value) < 0x1p62;
}

static void add_total(struct news *news)
{
	struct arena *memory = &news->table->memory;
	const struct summary_row *summary = table_row(&news->summaries[1], 0);
	const char *event = summary ? summary->event : NULL;
	ROW total = { "total",
		      .name = news->is_time ? "CPU time" : "The count of the sampled event" };
	double variance = 0;
	bool is_known = news->functions.row_count && event;
	EACH_ROW(const struct diff_row, row, &news->functions) {
		is_known &= row->change.integer != UNKNOWN &&
			    can_add(total.before, row->before.integer) &&
			    can_add(total.after, row->after.integer);
		total.before += is_known ? row->before.integer : 0;
		total.after += is_known ? row->after.integer : 0;
		variance += row->variance;
	}
	int64_t change = total.after - total.before;
	total.noise = diff_is_noise((double)change, variance);
	if (!is_known)
		total = (ROW){
			"total",
			"CPU time",
			UNKNOWN,
			UNKNOWN,
			NAN,
			UNKNOWN,
			"CPU time cannot be compared, because one side has no samples of the "
			"same event as the other."
		};
	else if (total.noise)
		total.text = arena_printf(
			memory,
			"%s is the same within the noise of sampling: %s before, and %s after.",
			total.name, amount(news->is_time, total.before).text,
			amount(news->is_time, total.after).text);
	else
		total.text = arena_printf(
			memory, "%s %s%s.", total.name,
			describe_change(news, news->is_time, total.before, total.after),
			describe_main_function(news, change));
	add(news, total);
}

/* Returns whether the length has changed enough to be told. */
static bool add_length(struct news *news)
{
	const struct table *sides = news->summaries;
	int64_t before_ns = sides[0].to_ns - sides[0].from_ns;
	int64_t after_ns = sides[1].to_ns - sides[1].from_ns;
	news->longer_ns = MAX(before_ns, after_ns);
	if ((double)llabs(after_ns - before_ns) <= LEAST_SHARE_OF_RUN * (double)news->longer_ns)
		return false;
	add(news, (ROW){ "length", NULL, before_ns, after_ns, NAN, UNKNOWN,
			 arena_printf(&news->table->memory, "Elapsed time %s.",
				      describe_change(news, true, before_ns, after_ns)) });
	return true;
}

static void add_functions(struct news *news)
{
	double all = 0;
	double told = 0;
	size_t count = 0;
	EACH_ROW(const struct diff_row, row, &news->functions)
		all += row->noise == 0 ? fabs((double)row->change.integer) : 0;
	EACH_ROW(const struct diff_row, row, &news->functions) {
		if (row->noise != 0 || told >= EXPLAINED_SHARE * all || count++ >= MOST_FUNCTIONS)
			continue;
		const struct code_key *code = &row->key.code;
		bool has_module = *code->dso && strcmp(code->dso, code->symbol) != 0;
		told += fabs((double)row->change.integer);
		add(news,
		    (ROW){ "function", code->symbol, row->before.integer, row->after.integer, NAN,
			   0,
			   arena_printf(&news->table->memory, "The %s in %s%s%s%s %s.",
					news->is_time ? "time" : "count",
					short_name(news, code->symbol), has_module ? " (" : "",
					has_module ? code->dso : "", has_module ? ")" : "",
					describe_change(news, news->is_time, row->before.integer,
							row->after.integer)) });
	}
}

static bool is_large_wait(const struct news *news, const struct diff_row *row)
{
	double change = fabs((double)row->change.integer);
	return row->change.integer != UNKNOWN &&
	       change >= LEAST_SHARE_OF_RUN * (double)news->longer_ns &&
	       change >= LEAST_SHARE_OF_WAIT * (double)MAX(row->before.integer, row->after.integer);
}

static void add_waits(struct news *news, unsigned purposes)
{
	size_t count = 0;
	EACH_ROW(const struct diff_row, row, &news->waits) {
		const struct diff_key *key = &row->key;
		if (!(key->purpose & purposes) || !is_large_wait(news, row) ||
		    count++ >= MOST_WAITS)
			continue;
		bool is_lock = key->purpose == PURPOSE_LOCK;
		SCOPED(buffer_free) struct buffer text = { 0 };
		/* A lock without a symbol has a name such as "mutex in f". */
		const char *place = is_lock ? strstr(key->object, " in ") : NULL;
		if (is_lock && *key->object)
			buffer_printf(&text, "Waiting for the %s%s", place ? "" : "lock ",
				      short_name(news, key->object));
		else if (*key->object)
			buffer_printf(&text, "Waiting (%s) for %s", key->kind,
				      short_name(news, key->object));
		else
			buffer_printf(&text, "Waiting (%s)", key->kind);
		if (*key->site && !(place && strcmp(place + strlen(" in "), key->site) == 0))
			buffer_printf(&text, " in %s", short_name(news, key->site));
		buffer_printf(&text, " %s.",
			      describe_change(news, true, row->before.integer, row->after.integer));
		add(news, (ROW){ is_lock ? "lock" : "wait", *key->object ? key->object : key->site,
				 row->before.integer, row->after.integer, NAN, UNKNOWN,
				 buffer_text(&text) });
	}
}

static bool has_times(struct side side)
{
	store_lock_read(side.store);
	bool has = store_has_times(side.store);
	store_unlock(side.store);
	return has;
}

/* Idle threads wait longer in any longer run, so they are told only if nothing else explains it. */
static void tell(struct news *news, bool is_timed)
{
	int column = table_column_at(&news->functions, offsetof(struct diff_row, after));
	news->is_time = news->functions.columns.items[column].type == COLUMN_DURATION;
	add_total(news);
	bool length_changed = is_timed && add_length(news);
	size_t totals = news->table->row_count;
	add_functions(news);
	add_waits(news, PURPOSES_BUSY);
	if (length_changed && news->table->row_count == totals)
		add_waits(news, PURPOSE_IDLE);
}

int news_run(const struct query *query, struct side before, struct side after, struct table *table)
{
	struct news news = { .table = table };
	struct query asked = query_on_cpu(query);
	asked.sort = (struct sort_keys){ 0 };
	asked.children = false;
	asked.limit = 0;
	asked.filter.percent_limit = 0;
	int err = diff_run(&view_hotspots, &asked, before, after, false, &news.functions);
	err = err ? err : diff_run(&view_waits, &asked, before, after, false, &news.waits);
	const struct side sides[] = { before, after };
	for (size_t i = 0; !err && i < COUNT_OF(sides); i++) {
		asked.from_ns = sides[i].from_ns;
		asked.to_ns = sides[i].to_ns;
		err = query_run(sides[i].store, &view_summary, &asked, &news.summaries[i]);
	}
	*table = (struct table){ "news", news.functions.from_ns, news.functions.to_ns,
				 .timeless = news.functions.timeless, .is_prose = true };
	TABLE_ADD_COLUMNS(table, columns);
	if (!err)
		tell(&news, has_times(before) && has_times(after));
	table_free(&news.functions);
	table_free(&news.waits);
	table_free(&news.summaries[0]);
	table_free(&news.summaries[1]);
	return err || !table_failed(table) ? err : -ENOMEM;
}
