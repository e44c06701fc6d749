/* Copies a range of a store, one stretch of time after another. See extract.h. */
#include "store/extract.h"

#define MOST_STRETCHES 256
#define FULL_BATCH_BYTES (4 * MIB)

/* How far one track has been copied. Pointers into the store would not survive an unlock. */
struct position {
	uint32_t track;
	int64_t next_ns; /* the rows before this time have been dealt with */
};

struct extract {
	const struct store *store;
	struct batch *batch;
	int64_t from_ns, to_ns, stretch_ns;
	int64_t done_ns; /* every track has been copied up to this time */
	int64_t stop_ns; /* rows from this time on are left out; it can be later than to_ns */
	VEC(struct position) positions;
	/*
	 * From the store's ids to the new ones. A reader refuses ids that lie far apart, as those
	 * of a short part of a long run would.
	 */
	struct map strings, modules, locations, nodes;
	VEC(uint32_t) new_nodes;
};

/* Replaces *id with its new id. Returns true the first time, when the caller must define it. */
static bool renumber(struct extract *extract, struct map *ids, uint32_t *id)
{
	struct map_slot *slot = *id ? map_insert(ids, *id) : NULL;
	bool is_new = slot && !slot->number;
	extract->batch->failed |= *id && !slot;
	if (is_new)
		slot->number = ids->count;
	*id = slot ? (uint32_t)slot->number : 0;
	return is_new;
}

/* Each of the copy_ functions takes an id of the store, and returns the new id. */
static uint32_t copy_string(struct extract *extract, uint32_t id)
{
	const char *text = store_string(extract->store, id);
	if (renumber(extract, &extract->strings, &id))
		batch_add_string(extract->batch, id, text);
	return id;
}

static uint32_t copy_module(struct extract *extract, uint32_t id)
{
	struct module_def old = store_module(extract->store, id);
	if (renumber(extract, &extract->modules, &id))
		BATCH_ADD(extract->batch, modules,
			  (struct module_def){ id, copy_string(extract, old.path),
					       copy_string(extract, old.build_id), old.bias,
					       old.role });
	return id;
}

static uint32_t copy_location(struct extract *extract, uint32_t id)
{
	struct location old = store_location(extract->store, id);
	if (!renumber(extract, &extract->locations, &id))
		return id;
	BATCH_ADD(extract->batch, locations,
		  (struct location_def){ id, copy_module(extract, old.module), old.offset });
	if (old.name)
		BATCH_ADD(extract->batch, names,
			  (struct name_def){ id, copy_string(extract, old.name) });
	return id;
}

/* A parent must have a smaller id than its child, so new nodes are defined from the root down. */
static uint32_t copy_stack(struct extract *extract, uint32_t id)
{
	uint32_t copy = 0;
	for (; id && !(copy = (uint32_t)map_number(&extract->nodes, id));
	     id = store_node(extract->store, id).parent)
		extract->batch->failed |= !VEC_PUSH(&extract->new_nodes, id);
	while (extract->new_nodes.count) {
		id = extract->new_nodes.items[--extract->new_nodes.count];
		uint32_t location = copy_location(extract, store_node(extract->store, id).location);
		renumber(extract, &extract->nodes, &id);
		BATCH_ADD(extract->batch, nodes, (struct node_def){ id, copy, location });
		copy = id;
	}
	return copy;
}

static bool overlaps(const struct extract *extract, int64_t from_ns, int64_t to_ns)
{
	return from_ns < extract->stop_ns && to_ns >= extract->from_ns;
}

/*
 * A task's track is left out if all that happened on it lies outside the range, since its name can
 * be that of a lock or a marker of another time. A track of samples, totals or states stays,
 * because the views learn from it what was being measured.
 */
static bool is_used(const struct extract *extract, const struct track *track)
{
	if (track->task && !overlaps(extract, track->task->def.start_ns, track->task->def.end_ns))
		return false;
	if (!track->task || !track->series.blocks.count ||
	    track->def.kind == LANETOP_TRACK_SAMPLES || track->def.kind == LANETOP_TRACK_TOTAL ||
	    track_has_role(track, LANETOP_ROLE_STATE))
		return true;
	struct cursor at = series_from(&track->series, extract->from_ns);
	if (at.row && at.row->state == STATE_NONE)
		cursor_next(&at);
	return at.row && at.row->time_ns < extract->stop_ns;
}

static void define_tracks(struct extract *extract)
{
	const struct store *store = extract->store;
	SCOPED(map_free) struct map used = { 0 };
	/* Backwards, because a track that is used needs its parent, which comes before it. */
	for (size_t i = store->tracks.count; i--;) {
		const struct track *track = store->tracks.items[i];
		if (map_find(&used, track->def.id) || is_used(extract, track))
			extract->batch->failed |= !map_insert(&used, track->def.id) ||
						  !map_insert(&used, track->def.parent);
	}
	VEC_EACH(track, &store->tracks) {
		struct track_def def = (*track)->def;
		if (!map_find(&used, def.id))
			continue;
		uint32_t *strings[] = { &def.source, &def.name, &def.role, &def.unit };
		for (size_t i = 0; i < COUNT_OF(strings); i++)
			*strings[i] = copy_string(extract, *strings[i]);
		BATCH_ADD(extract->batch, tracks, def);
		extract->batch->failed |=
			!VEC_PUSH(&extract->positions, (struct position){ def.id, 0 });
	}
}

/* An earlier program of the task is left out if the next exec came before the range. */
static void define_task(struct extract *extract, const struct task *task)
{
	VEC_EACH(former, &task->former) {
		const struct task_def *next =
			former == VEC_LAST(&task->former) ? &task->def : former + 1;
		if (next->exec_ns > extract->from_ns)
			BATCH_ADD(extract->batch, tasks, *former);
	}
	BATCH_ADD(extract->batch, tasks, task->def);
}

static void define_run(struct extract *extract)
{
	const struct store *store = extract->store;
	struct batch *batch = extract->batch;
	VEC_EACH(task, &store->tasks)
		if (overlaps(extract, (*task)->def.start_ns, (*task)->def.end_ns))
			define_task(extract, *task);
	define_tracks(extract);
	VEC_EACH(gap, &store->gaps) {
		if (!overlaps(extract, gap->from_ns, gap->to_ns))
			continue;
		struct gap copy = *gap;
		copy.source = copy_string(extract, gap->source);
		BATCH_ADD(batch, gaps, copy);
	}
	VEC_EACH(note, &store->notes)
		BATCH_ADD(batch, notes,
			  (struct note){ copy_string(extract, note->role),
					 copy_string(extract, note->text) });
	VEC_EACH(fact, &store->facts)
		BATCH_ADD(batch, facts,
			  (struct fact){ copy_string(extract, fact->key),
					 copy_string(extract, fact->value) });
}

/* Returns false if the batch became full first. Rows of the same time always go together. */
static bool copy_rows(struct extract *extract, struct position *position, int64_t until_ns)
{
	const struct track *track = map_pointer(&extract->store->tracks_by_id, position->track);
	if (!track || position->next_ns >= until_ns)
		return true;
	struct cursor at = series_from(&track->series, MAX(position->next_ns, extract->from_ns));
	if (at.row && at.row->time_ns < position->next_ns)
		cursor_next(&at);
	for (; at.row && at.row->time_ns < until_ns; cursor_next(&at)) {
		if (at.row->time_ns >= position->next_ns &&
		    batch_bytes(extract->batch) > FULL_BATCH_BYTES)
			return false;
		struct row row = *at.row;
		row.label = copy_string(extract, row.label);
		row.stack = copy_stack(extract, row.stack);
		batch_add_row(extract->batch, position->track, &row,
			      series_annotations(&track->series, at.row));
		position->next_ns = row.time_ns + 1;
	}
	return true;
}

/* A gap ends every open step, so each track starts again with the step that is then in force. */
static void skip_evicted_time(struct extract *extract)
{
	int64_t begin_ns = MIN(extract->store->begin_ns, extract->to_ns);
	if (begin_ns <= extract->done_ns)
		return;
	extract->from_ns = extract->done_ns = begin_ns;
	VEC_EACH(position, &extract->positions)
		position->next_ns = position->next_ns > begin_ns ? position->next_ns : 0;
}

bool extract_next(struct extract *extract)
{
	struct batch *batch = extract->batch;
	skip_evicted_time(extract);

	int64_t end_ns = MIN(extract->done_ns + extract->stretch_ns, extract->to_ns);
	bool is_last = end_ns == extract->to_ns;
	batch->begin_ns = batch->end_ns = extract->done_ns;
	VEC_EACH(position, &extract->positions)
		if (!copy_rows(extract, position, is_last ? extract->stop_ns : end_ns))
			return true;
	batch->end_ns = extract->done_ns = end_ns;
	return !is_last;
}

/* A range that reaches the store's end also takes the rows that are already past the end. */
static int64_t stop_after_all_rows(const struct store *store)
{
	int64_t last_ns = store->end_ns;
	VEC_EACH(track, &store->tracks) {
		const struct row *last = series_at(&(*track)->series, FOREVER).row;
		last_ns = last ? MAX(last_ns, last->time_ns) : last_ns;
	}
	return last_ns + 1;
}

struct extract *extract_new(const struct store *store, int64_t from_ns, int64_t to_ns,
			    struct batch *batch)
{
	struct extract *extract =
		NEW(struct extract, store, batch, from_ns, to_ns, .done_ns = from_ns,
		    .stretch_ns = MAX((to_ns - from_ns) / MOST_STRETCHES, SECOND),
		    .stop_ns = to_ns == store->end_ns ? stop_after_all_rows(store) : to_ns);
	if (extract)
		define_run(extract);
	return extract;
}

void extract_free(struct extract *extract)
{
	if (!extract)
		return;
	struct map *maps[] = { &extract->strings, &extract->modules, &extract->locations,
			       &extract->nodes };
	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_free(maps[i]);
	VEC_FREE(&extract->positions);
	VEC_FREE(&extract->new_nodes);
	free(extract);
}
