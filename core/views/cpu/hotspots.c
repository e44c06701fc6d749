/* Where the samples fell, by any of thread, module and function. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "query/stacks/profile.h"
#include "query/stacks/stack_reader.h"

struct spot {
	const struct weighed_stack *first;
	struct site site;
	int64_t samples;
	double self, total, overhead;
	size_t counted_in; /* a function that recurses counts once for a stack */
};

struct ranking {
	const struct query *query;
	struct sort_keys sort;
	struct profile profile;
	struct frames frames;
	struct map index;
	VEC(struct spot) spots;
	double whole, overhead;
};

static uint64_t key_of(const struct ranking *ranking, const struct weighed_stack *weighed,
		       struct site site)
{
	const struct task *thread = weighed->thread;
	const struct function *function = frames_function(&ranking->frames, site);
	uint64_t parts[KEY_COUNT];
	for (size_t i = 0; i < ranking->sort.count; i++) {
		enum sort_key key = ranking->sort.keys[i];
		if (key == KEY_DSO || key == KEY_SYMBOL)
			parts[i] = key == KEY_DSO ? function->dso_hash : function->symbol_hash;
		else if (key == KEY_LINE)
			parts[i] = site.file ? hash_text((uint64_t)site.line, site.file) : 0;
		else if (!thread)
			parts[i] = 0;
		else
			parts[i] = key == KEY_COMM  ? hash_text(0, weighed->comm)
				   : key == KEY_PID ? thread->process->def.id
						    : thread->def.id;
	}
	return hash_bytes(0, parts, ranking->sort.count * sizeof(parts[0]));
}

static struct spot *spot_for(struct ranking *ranking, const struct weighed_stack *weighed,
			     struct site site)
{
	struct map_slot *slot = map_insert(&ranking->index, key_of(ranking, weighed, site));
	if (slot && !slot->number &&
	    VEC_PUSH(&ranking->spots, (struct spot){ .first = weighed, .site = site }))
		slot->number = ranking->spots.count;
	return slot && slot->number ? &ranking->spots.items[slot->number - 1] : NULL;
}

static int add_stack(struct ranking *ranking, size_t index)
{
	const struct weighed_stack *weighed = &ranking->profile.stacks.items[index];
	struct frames *frames = &ranking->frames;
	if (!frames_expand_weighed(frames, weighed))
		return -ENOMEM;
	if (!frames_are_chosen(frames, ranking->query->children))
		return 0;
	double overhead = !weighed->wait && frames_overhead(frames) ? weighed->weight : 0;
	ranking->whole += weighed->weight;
	ranking->overhead += overhead;
	/* Where a filter leaves out an inlined function, its time is that of the function it lies
	 * in. */
	const struct site *leaf = frames->stack.items;
	while (leaf->inlined && !frames_function(frames, *leaf)->chosen)
		leaf++;
	VEC_EACH(site, &frames->stack) {
		if (!frames_function(frames, *site)->chosen)
			continue;
		struct spot *spot = spot_for(ranking, weighed, *site);
		if (!spot)
			return -ENOMEM;
		if (site == leaf) {
			spot->samples += weighed->samples;
			spot->self += weighed->weight;
			spot->overhead += overhead;
		}
		if (spot->counted_in != index + 1)
			spot->total += weighed->weight;
		spot->counted_in = index + 1;
	}
	return query_is_cancelled(ranking->query) ? -ECANCELED : 0;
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
	const struct column figures[] = {
		{ "samples", COLUMN_INTEGER, 0 },
		{ "self", weight, 0 },
		{ "total", weight, 0 },
		{ "self_pct", COLUMN_PERCENT, 0 },
		{ "total_pct", COLUMN_PERCENT, 0 },
		{ "overhead_pct", COLUMN_PERCENT,
		  ranking->overhead > ranking->whole / 50 ? 0 : COLUMN_FOR_SCRIPTS },
		{ "event", COLUMN_TEXT, COLUMN_FOR_SCRIPTS },
		{ "dso_path", COLUMN_TEXT, COLUMN_FOR_SCRIPTS }
	};
	table_add_columns(table, figures,
			  COUNT_OF(figures) - !sort_keys_have(&ranking->sort, KEY_DSO));
}

static void put_key(struct table *table, enum sort_key key, const struct spot *spot,
		    const struct function *function)
{
	const struct task *thread = spot->first->thread;
	struct buffer place = { 0 };
	if (key == KEY_LINE && spot->site.file)
		buffer_printf(&place, "%s:%d", text_base_name(spot->site.file), spot->site.line);
	if (key >= KEY_DSO)
		table_put_text(table, key == KEY_DSO      ? text_base_name(function->dso_path)
				      : key == KEY_SYMBOL ? function->symbol
							  : place.data);
	else if (key == KEY_COMM || !thread)
		table_put_text(table, spot->first->comm);
	else
		table_put_integer(table, key == KEY_PID ? thread->def.pid : thread->def.tid);
	buffer_free(&place);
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
		put_key(table, ranking->sort.keys[i], spot, function);
	table_put_integer(table, spot->samples);
	table_put_integer(table, llround(spot->self));
	table_put_integer(table, llround(spot->total));
	table_put_real(table, 100 * spot->self / ranking->whole);
	table_put_real(table, 100 * spot->total / ranking->whole);
	table_put_real(table, 100 * spot->overhead / ranking->whole);
	table_put_text(table, ranking->profile.event);
	if (sort_keys_have(&ranking->sort, KEY_DSO))
		table_put_text(table, function->dso_path);
}

static int run(const struct store *store, const struct query *query, struct table *table)
{
	struct ranking ranking = {
		.query = query,
		.frames = { store, query,
			    sort_keys_have(&query->sort, KEY_LINE) ? EFFORT_FULL : EFFORT_CHEAP },
		.sort = query->sort.count ? query->sort
					  : (struct sort_keys){ { KEY_DSO, KEY_SYMBOL }, 2 }
	};
	int err = frames_gather(&ranking.frames, &ranking.profile,
				sort_keys_have_task(&ranking.sort), true);
	for (size_t i = 0; !err && i < ranking.profile.stacks.count; i++)
		err = add_stack(&ranking, i);

	frames_add_notes(&ranking.frames, &ranking.profile, table);
	add_columns(&ranking, table);
	if (ranking.profile.estimated) {
		table_mark_estimated(table, "self");
		table_mark_estimated(table, "total");
	}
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
				    FILTER_SAMPLES, LANETOP_ROLE_SAMPLE, run };
