/* Where the samples fell, by any of thread, module and function. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "query/frames.h"
#include "query/profile.h"

struct spot {
	const struct task *thread;
	struct site site;
	int64_t samples;
	double self, total;
	size_t counted_in; /* a function that recurses counts once for a stack */
};

struct ranking {
	const struct query *query;
	struct sort_keys sort;
	struct profile profile;
	struct frames frames;
	struct map index;
	VEC(struct spot) spots;
	double whole;
};

static uint64_t key_of(const struct ranking *ranking, const struct task *thread, struct site site)
{
	const struct function *function = frames_function(&ranking->frames, site);
	uint64_t parts[KEY_COUNT];
	for (size_t i = 0; i < ranking->sort.count; i++) {
		enum sort_key key = ranking->sort.keys[i];
		if (key == KEY_DSO || key == KEY_SYMBOL)
			parts[i] = key == KEY_DSO ? function->dso_hash : function->symbol_hash;
		else if (!thread)
			parts[i] = 0;
		else
			parts[i] = key == KEY_COMM  ? hash_text(0, thread->def.name)
				   : key == KEY_PID ? thread->process->def.id
						    : thread->def.id;
	}
	return hash_bytes(0, parts, ranking->sort.count * sizeof(parts[0]));
}

static struct spot *spot_for(struct ranking *ranking, const struct task *thread, struct site site)
{
	struct map_slot *slot = map_insert(&ranking->index, key_of(ranking, thread, site));
	if (slot && !slot->number &&
	    VEC_PUSH(&ranking->spots, (struct spot){ .thread = thread, .site = site }))
		slot->number = ranking->spots.count;
	return slot && slot->number ? &ranking->spots.items[slot->number - 1] : NULL;
}

static int add_stack(struct ranking *ranking, size_t index)
{
	const struct weighed_stack *weighed = &ranking->profile.stacks.items[index];
	struct frames *frames = &ranking->frames;
	if (!frames_expand(frames, weighed->stack))
		return -ENOMEM;
	if (!frames_are_chosen(frames, ranking->query->children))
		return 0;
	ranking->whole += weighed->weight;
	VEC_EACH(site, &frames->stack) {
		if (!frames_function(frames, *site)->chosen)
			continue;
		struct spot *spot = spot_for(ranking, weighed->thread, *site);
		if (!spot)
			return -ENOMEM;
		if (site == frames->stack.items) {
			spot->samples += weighed->samples;
			spot->self += weighed->weight;
		}
		if (spot->counted_in != index + 1)
			spot->total += weighed->weight;
		spot->counted_in = index + 1;
	}
	return query_is_cancelled(ranking->query) ? -ECANCELED : 0;
}

static bool sorts_by(const struct sort_keys *sort, enum sort_key key)
{
	for (size_t i = 0; i < sort->count; i++)
		if (sort->keys[i] == key)
			return true;
	return false;
}

static void add_columns(const struct ranking *ranking, struct table *table)
{
	for (size_t i = 0; i < ranking->sort.count; i++) {
		enum sort_key key = ranking->sort.keys[i];
		table_add_columns(table,
				  &(struct column){ sort_key_name(key),
						    key == KEY_PID || key == KEY_TID
							    ? COLUMN_INTEGER
							    : COLUMN_TEXT,
						    key >= KEY_DSO ? COLUMN_WIDE : 0 },
				  1);
	}
	enum column_type weight = ranking->profile.is_clock ? COLUMN_DURATION : COLUMN_INTEGER;
	const struct column figures[] = { { "samples", COLUMN_INTEGER, 0 },
					  { "self", weight, 0 },
					  { "total", weight, 0 },
					  { "self_pct", COLUMN_PERCENT, 0 },
					  { "total_pct", COLUMN_PERCENT, 0 },
					  { "event", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
					  { "dso_path", COLUMN_TEXT, COLUMN_FOR_SCRIPTS } };
	table_add_columns(table, figures, COUNT_OF(figures) - !sorts_by(&ranking->sort, KEY_DSO));
}

static void put_key(struct table *table, enum sort_key key, const struct task *thread,
		    const struct function *function)
{
	if (key == KEY_DSO || key == KEY_SYMBOL)
		table_put_text(table, key == KEY_DSO ? text_base_name(function->dso_path)
						     : function->symbol);
	else if (key == KEY_COMM || !thread)
		table_put_text(table, thread ? thread->def.name : NULL);
	else
		table_put_integer(table, key == KEY_PID ? thread->def.pid : thread->def.tid);
}

static void put_spot(const struct ranking *ranking, const struct spot *spot, struct table *table)
{
	const struct query *query = ranking->query;
	const struct function *function = frames_function(&ranking->frames, spot->site);
	double ranked = query->children ? spot->total : spot->self;
	if ((!query->children && !spot->samples && spot->self == 0) ||
	    100 * ranked < query->filter.percent_limit * ranking->whole)
		return;
	for (size_t i = 0; i < ranking->sort.count; i++)
		put_key(table, ranking->sort.keys[i], spot->thread, function);
	table_put_integer(table, spot->samples);
	table_put_integer(table, llround(spot->self));
	table_put_integer(table, llround(spot->total));
	table_put_real(table, 100 * spot->self / ranking->whole);
	table_put_real(table, 100 * spot->total / ranking->whole);
	table_put_text(table, ranking->profile.event);
	if (sorts_by(&ranking->sort, KEY_DSO))
		table_put_text(table, function->dso_path);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	struct ranking ranking = {
		.query = query,
		.frames = { store, query },
		.sort = query->sort.count ? query->sort
					  : (struct sort_keys){ { KEY_DSO, KEY_SYMBOL }, 2 }
	};
	bool by_thread = sorts_by(&ranking.sort, KEY_COMM) || sorts_by(&ranking.sort, KEY_PID) ||
			 sorts_by(&ranking.sort, KEY_TID);
	int err = profile_gather(store, query, by_thread, &ranking.profile);
	if (!err)
		err = profile_add_unsampled(store, query, by_thread, &ranking.profile);
	for (size_t i = 0; !err && i < ranking.profile.stacks.count; i++)
		err = add_stack(&ranking, i);

	profile_add_notes(store, query, &ranking.profile, table);
	add_columns(&ranking, table);
	VEC_EACH(spot, &ranking.spots)
		if (!err)
			put_spot(&ranking, spot, table);
	table_sort(table, 0, false);
	table_sort(table, table_column(table, query->children ? "self" : "total"), true);
	table_sort(table, table_column(table, query->children ? "total" : "self"), true);

	profile_free(&ranking.profile);
	frames_free(&ranking.frames);
	map_free(&ranking.index);
	VEC_FREE(&ranking.spots);
	return err;
}

const struct view view_hotspots = { "hotspots", "Where the samples fell, by the keys of --sort",
				    FILTER_TASKS | FILTER_CODE | FILTER_CPUS | FILTER_PERCENT,
				    LANETOP_ROLE_SAMPLE, run };
