#include "views/diff/measures.h"

#include "base/text.h"
#include "query/tracks.h"
#include "views/counters/counters.h"
#include "views/cpu/hotspots.h"
#include "views/cpu/stacks.h"
#include "views/cpu/tree.h"
#include "views/waits/threads.h"
#include "views/waits/wait_row.h"

#define ROW struct diff_key
#define COMM_COLUMN NAMED_COLUMN("comm", code.task.comm, TEXT, COLUMN_KEY)

/* Unless the measure has an identity, it gets one from the texts of its key. */
static void add(struct measures *measures, struct measure measure)
{
	uint64_t given = measure.identity;
	for (size_t i = 0; i < measures->columns.count; i++) {
		const char **text =
			(void *)((char *)&measure.key + measures->columns.items[i].offset);
		*text = text_or_empty(*text);
		measure.identity = given ? given : hash_text(measure.identity + i + 1, *text);
	}
	struct measure *sum = GROUP_FOR(
		&measures->list, measure.identity,
		(struct measure){ measure.key, measure.identity, .likeness = measure.likeness });
	if ((measures->failed |= !sum))
		return;
	sum->value += measure.value;
	sum->share_pct += measure.share_pct;
	sum->variance += measure.variance;
}

/*
 * Compilers name their copies of a function differently in each build: "f.isra.0", "f() [clone
 * .cold]".
 */
static uint64_t hash_without_clone(uint64_t seed, const char *symbol)
{
	static const char *const marks[] = { " [clone .", ".isra.",     ".constprop.", ".part.",
					     ".cold",     ".lto_priv.", ".llvm.",      ".__uniq." };
	size_t length = strlen(symbol);
	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		const char *mark = strstr(symbol, marks[i]);
		length = mark ? MIN(length, (size_t)(mark - symbol)) : length;
	}
	return hash_bytes(seed, symbol, length);
}

static const char *id_text(int64_t id, struct table *table)
{
	return id == UNKNOWN ? "?" : arena_printf(&table->memory, "%d", (int)id);
}

static void from_hotspots(struct measures *measures, struct table *table)
{
	VEC_EACH(column, &table->columns) {
		struct column key = *column;
		if (key.flags & COLUMN_TASK_ID) {
			key.type = COLUMN_TEXT;
			key.offset = key.offset == AT(code.task.pid) ? AT(pid) : AT(tid);
		}
		if (column->offset < sizeof(struct code_key) && column->flags & COLUMN_KEY)
			measures->failed |= !VEC_PUSH(&measures->columns, key);
	}
	measures->type = hotspots_weight_column(table).type;
	measures->estimated = hotspots_weight_column(table).flags & COLUMN_ESTIMATED;
	double sampled = 0;
	double samples = 0;
	EACH_ROW(const struct hotspot_row, row, table) {
		samples += (double)row->samples;
		sampled += row->samples > 0 ? (double)row->self : 0;
	}
	EACH_ROW(const struct hotspot_row, row, table) {
		const struct code_key *code = &row->code;
		struct measure measure = {
			.key = { *code, id_text(code->task.pid, table),
				 .tid = id_text(code->task.tid, table) },
			.value = (double)(measures->by_total ? row->total : row->self),
			.share_pct = measures->by_total ? row->total_pct : row->self_pct
		};
		/* A count of samples varies by its square root. */
		measure.variance = measure.value * (samples > 0 ? sampled / samples : 0);
		if (code->symbol && *code->symbol && *code->symbol != '[')
			measure.likeness = hash_without_clone(
				code_key_hash(&(struct code_key){ .task = code->task }),
				code->symbol);
		add(measures, measure);
	}
}

/* Branches are matched by the names that lead to them, since modules and ids may differ. */
static void from_tree(struct measures *measures, struct table *table)
{
	static const struct column columns[] = {
		NAMED_COLUMN("dso", code.dso, TEXT, COLUMN_KEY | COLUMN_WIDE),
		NAMED_COLUMN("symbol", code.symbol, TEXT,
			     COLUMN_KEY | COLUMN_WIDE | COLUMN_INDENTED)
	};
	measures->failed |= !VEC_APPEND(&measures->columns, columns, COUNT_OF(columns));
	measures->is_tree = true;
	measures->type =
		table->columns.items[table_column_at(table, offsetof(struct tree_row, total))].type;
	double sampled = 0;
	double samples = 0;
	EACH_ROW(const struct tree_row, row, table) {
		samples += (double)row->samples;
		sampled += row->samples > 0 ? (double)row->self : 0;
	}
	SCOPED_VEC VEC(uint64_t) paths = { 0 };
	EACH_ROW(const struct tree_row, row, table) {
		const char *name = row->code.task.comm ? row->code.task.comm : row->code.symbol;
		paths.count = MIN(paths.count, (size_t)row->depth);
		struct diff_key key = { row->code, .depth = row->depth,
					.parent = paths.count ? *VEC_LAST(&paths) : 0 };
		key.path = hash_without_clone(key.parent + 1, text_or_empty(name)) | 1;
		if ((measures->failed |= !VEC_PUSH(&paths, key.path)))
			return;
		add(measures,
		    (struct measure){ key, key.path, 0, (double)row->total, row->total_pct,
				      samples > 0 ? (double)row->total * sampled / samples : 0 });
	}
}

/* The figures are the counts of folded stacks. */
static void from_stacks(struct measures *measures, struct table *table)
{
	static const struct column columns[] = { COMM_COLUMN,
						 COLUMN(stack, TEXT, COLUMN_KEY | COLUMN_WIDE) };
	measures->failed |= !VEC_APPEND(&measures->columns, columns, COUNT_OF(columns));
	measures->type = COLUMN_INTEGER;
	double whole = 0;
	EACH_ROW(const struct stack_row, row, table)
		whole += (double)row->count;
	EACH_ROW(const struct stack_row, row, table) {
		struct diff_key key = { .code.task.comm = row->comm, .stack = row->stack };
		double count = (double)row->count;
		add(measures,
		    (struct measure){ key, 0, name_id(row->stack), count, 100 * count / whole,
				      row->count == row->samples ? count : NAN });
	}
}

/*
 * Threads are matched by name. A main thread has the name of its program, which a rebuild may
 * change.
 */
static void from_threads(struct measures *measures, struct table *table)
{
	static const struct column columns[] = { COMM_COLUMN, COLUMN(state, TEXT, COLUMN_KEY) };
	measures->failed |= !VEC_APPEND(&measures->columns, columns, COUNT_OF(columns));
	double whole_ns = 0;
	EACH_ROW(const struct thread_row, row, table)
		for (enum state state = STATE_RUNNING; state <= STATE_BLOCKED; state++) {
			double ns = (double)row->ns[state];
			measures->estimated |=
				table_is_estimated(table, offsetof(struct thread_row, ns[state]));
			if (row->ns[state] == UNKNOWN)
				continue;
			struct diff_key key = { .code.task.comm = row->task.comm,
						.state = state_name(state) };
			uint64_t likeness = row->task.pid == row->task.tid ? state : 0;
			add(measures, (struct measure){ key, 0, likeness, ns, 0, NAN });
			whole_ns += ns;
		}
	measures->absent = measures->list.count ? 0 : NAN;
	VEC_EACH(measure, &measures->list)
		measure->share_pct = 100 * measure->value / whole_ns;
}

/*
 * A pipe or a socket has another number in each run, and a lock without a name has another address,
 * so the likeness leaves those out.
 */
static void from_waits(struct measures *measures, struct table *table)
{
	static const struct column columns[] = { COLUMN(kind, TEXT, COLUMN_KEY),
						 COLUMN(object, TEXT, COLUMN_KEY | COLUMN_WIDE),
						 COLUMN(site, TEXT, COLUMN_KEY | COLUMN_WIDE) };
	measures->failed |= !VEC_APPEND(&measures->columns, columns, COUNT_OF(columns));
	measures->estimated = table_is_estimated(table, offsetof(struct wait_row, wait_ns));
	EACH_ROW(const struct wait_row, row, table) {
		const char *object = text_or_empty(row->object);
		uint64_t site = hash_without_clone(name_id(row->kind), text_or_empty(row->site));
		struct diff_key key = { .kind = row->kind,
					.object = object,
					.site = row->site,
					.purpose = row->purpose };
		size_t kept = text_starts_with(object, "0x") ? 0 : strcspn(object, "[");
		uint64_t likeness = hash_bytes(site, object, kept);
		add(measures, (struct measure){ key, 0, likeness, (double)row->wait_ns,
						row->share_pct, NAN });
	}
}

static void from_counters(struct measures *measures, struct table *table)
{
	static const struct column columns[] = { COLUMN(track, TEXT, COLUMN_KEY), COMM_COLUMN,
						 COLUMN(unit, TEXT, COLUMN_KEY | COLUMN_UNIT) };
	measures->failed |= !VEC_APPEND(&measures->columns, columns, COUNT_OF(columns));
	measures->type = COLUMN_QUANTITY;
	measures->absent = NAN;
	EACH_ROW(const struct counter_row, row, table) {
		struct diff_key key = { .code.task.comm = row->task.comm,
					.track = row->track,
					.unit = row->unit };
		uint64_t likeness = hash_text(name_id(row->track), row->unit);
		if (!row->is_own_cost && isfinite(row->mean))
			add(measures, (struct measure){ key, 0, likeness, row->mean, NAN, NAN });
	}
}

const struct view *const diff_views[] = { &view_hotspots, &view_threads, &view_waits,
					  &view_counters, NULL };

typedef void measurer(struct measures *measures, struct table *table);

static measurer *measurer_of(const struct view *view)
{
	static const struct {
		const struct view *view;
		measurer *measure;
	} measurers[] = {
		{ &view_hotspots, from_hotspots }, { &view_tree, from_tree },
		{ &view_stacks, from_stacks },     { &view_threads, from_threads },
		{ &view_waits, from_waits },       { &view_counters, from_counters },
	};
	for (size_t i = 0; i < COUNT_OF(measurers); i++)
		if (measurers[i].view == view)
			return measurers[i].measure;
	return NULL;
}

bool diff_can_compare(const struct view *view)
{
	return measurer_of(view) != NULL;
}

bool measures_from(const struct view *view, const struct query *query, struct table *table,
		   struct measures *measures)
{
	*measures = (struct measures){ .type = COLUMN_DURATION,
				       .absent = table->unmeasured ? NAN : 0,
				       .by_total = query->children };
	measurer *measure = measurer_of(view);
	if (measure)
		measure(measures, table);
	return measure && !measures->failed && !table_failed(table);
}

void measures_free(struct measures *measures)
{
	VEC_FREE(&measures->columns);
	GROUPS_FREE(&measures->list);
}
