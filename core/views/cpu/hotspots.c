#include "views/cpu/hotspots.h"

#include "base/text.h"
#include "query/stacks/naming_notes.h"

#define ROW struct hotspot_row

struct spot {
	const struct weighed_stack *first;
	struct named_frame frame;
	int64_t samples;
	double self, total, overhead;
	/* A recursive function counts once for each stack. */
	const struct weighed_stack *counted_in;
};

struct ranking {
	struct stack_reader reader;
	struct sort_keys sort;
	GROUPS(struct spot) spots;
	double whole, overhead;
};

static uint64_t key_of(const struct ranking *ranking, const struct weighed_stack *weighed,
		       struct named_frame frame)
{
	const struct task *thread = weighed->thread;
	const struct function *function = function_of(&ranking->reader, frame);
	uint64_t hash = 0;
	for (size_t i = 0; i < ranking->sort.count; i++) {
		enum sort_key key = ranking->sort.keys[i];
		uint64_t part = 0;
		if (key == KEY_DSO || key == KEY_SYMBOL)
			part = key == KEY_DSO ? function->dso_id : function->symbol_id;
		else if (key == KEY_LINE)
			part = frame.file ? hash_text((uint64_t)frame.line, frame.file) : 0;
		else if (thread)
			part = key == KEY_COMM  ? name_id(weighed->comm)
			       : key == KEY_PID ? thread->process->def.id
						: thread->def.id;
		hash = hash_number(hash, part);
	}
	return hash;
}

static bool add_stack(void *user, const struct weighed_stack *weighed)
{
	struct ranking *ranking = user;
	const struct stack_reader *reader = &ranking->reader;
	double overhead = !weighed->wait && stack_overhead_frame(reader) ? weighed->weight : 0;
	ranking->whole += weighed->weight;
	ranking->overhead += overhead;
	/*
	 * If a filter leaves out an inlined function, its time goes to the function that it lies
	 * in.
	 */
	const struct named_frame *leaf = reader->stack.items;
	while (leaf->traits.is_inlined && !function_of(reader, *leaf)->chosen)
		leaf++;
	VEC_EACH(frame, &reader->stack) {
		if (!function_of(reader, *frame)->chosen)
			continue;
		struct spot *spot = GROUP_FOR(&ranking->spots, key_of(ranking, weighed, *frame),
					      (struct spot){ weighed, .frame = *frame });
		if (!spot)
			return false;
		if (frame == leaf) {
			spot->samples += weighed->samples;
			spot->self += weighed->weight;
			spot->overhead += overhead;
		}
		spot->total += spot->counted_in == weighed ? 0 : weighed->weight;
		spot->counted_in = weighed;
	}
	return true;
}

static void add_columns(const struct ranking *ranking, struct table *table)
{
	const struct profile *profile = &ranking->reader.profile;
	const struct column figures[] = {
		COLUMN(samples, INTEGER),
		WEIGHT_COLUMN(self, profile, 0),
		WEIGHT_COLUMN(total, profile, 0),
		COLUMN(self_pct, PERCENT),
		COLUMN(total_pct, PERCENT),
		COLUMN(overhead_pct, PERCENT,
		       ranking->overhead > ranking->whole / 50 ? 0 : COLUMN_FOR_SCRIPTS),
		COLUMN(event, TEXT, COLUMN_KEY | COLUMN_FOR_SCRIPTS),
		NAMED_COLUMN("dso_path", code.dso_path, TEXT, COLUMN_FOR_SCRIPTS),
	};
	code_key_add_columns(table, sizeof(ROW), &ranking->sort);
	table_add_columns(table, sizeof(ROW), figures,
			  COUNT_OF(figures) - !sort_keys_have(&ranking->sort, KEY_DSO));
	TABLE_MARK_ESTIMATED(table, profile->estimated, AT(self), AT(total));
}

static struct code_key code_of(const struct ranking *ranking, const struct spot *spot,
			       struct arena *memory)
{
	const struct function *function = function_of(&ranking->reader, spot->frame);
	const struct sort_keys *sort = &ranking->sort;
	const struct task *thread = spot->first->thread;
	struct code_key code = { .task = task_cells(NULL) };
	if (thread && sort_keys_have(sort, KEY_COMM))
		code.task.comm = spot->first->comm;
	code.task.pid = thread && sort_keys_have(sort, KEY_PID) ? thread->def.pid : UNKNOWN;
	code.task.tid = thread && sort_keys_have(sort, KEY_TID) ? thread->def.tid : UNKNOWN;
	code.dso_path = sort_keys_have(sort, KEY_DSO) ? function->dso_path : NULL;
	code.dso = code.dso_path ? text_base_name(code.dso_path) : NULL;
	code.symbol = sort_keys_have(sort, KEY_SYMBOL) ? function->symbol : NULL;
	code.kind = code.symbol                ? CODE_FUNCTION
		    : code.dso                 ? CODE_MODULE
		    : code.task.tid != UNKNOWN ? CODE_THREAD
		    : code.task.pid != UNKNOWN ? CODE_PROCESS
		    : code.task.comm           ? CODE_THREAD_NAME
					       : CODE_NONE;
	if (sort_keys_have(sort, KEY_LINE))
		code.line = frame_place(spot->frame, memory);
	return code;
}

static void run(const struct store *store, const struct query *query, struct table *table)
{
	enum effort effort = sort_keys_have(&query->sort, KEY_LINE) ? EFFORT_FULL : EFFORT_CHEAP;
	struct ranking ranking = { { store, query, .effort = effort },
				   .sort = code_key_sort_keys(query) };
	unsigned options =
		WALK_UNSAMPLED | (sort_keys_have_task(&query->sort) ? WALK_BY_THREAD : 0);
	table->failed |= !stack_reader_walk(&ranking.reader, options, add_stack, &ranking);
	stack_reader_add_notes(&ranking.reader, table);
	add_columns(&ranking, table);
	VEC_EACH(spot, &ranking.spots) {
		double ranked = query->children ? spot->total : spot->self;
		if ((!query->children && !spot->samples && spot->self == 0) ||
		    100 * ranked < query->filter.percent_limit * ranking.whole)
			continue;
		TABLE_ADD(table, code_of(&ranking, spot, &table->memory), spot->samples,
			  llround(spot->self), llround(spot->total),
			  100 * spot->self / ranking.whole, 100 * spot->total / ranking.whole,
			  100 * spot->overhead / ranking.whole, ranking.reader.profile.event);
	}
	if (table->columns.count)
		table_sort(table, table->columns.items[0].offset, false);
	table_sort(table, query->children ? AT(self) : AT(total), true);
	table_sort(table, query->children ? AT(total) : AT(self), true);
	stack_reader_free(&ranking.reader);
	GROUPS_FREE(&ranking.spots);
}

const struct view view_hotspots = { "hotspots",
				    "Where the samples fell, grouped by the keys of --sort",
				    FILTER_SAMPLES, LANETOP_ROLE_SAMPLE, .run = run };
