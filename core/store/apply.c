/* Adds each kind of record to a store. An add_ function returns false only if memory ran out. */

#include "store/apply.h"

#include "base/names/demangle.h"
#include "base/text.h"
#include "store/digest.h"
#include "store/evict.h"

#define MOST_FORMER 64 /* how many of a task's programs before an exec are remembered */

/* Allocates a zeroed task or track, and enters it in a map under its id. */
static void *alloc_with_id(struct store *store, struct map *by_id, uint32_t id, size_t size_bytes)
{
	struct map_slot *slot = map_insert(by_id, id);
	return slot ? slot->pointer = pool_alloc(&store->pool, size_bytes) : NULL;
}

/* A string is never replaced, because tracks keep pointers to their strings. */
static bool add_string(struct store *store, uint32_t id, const char *text)
{
	struct string *string = pages_insert(&store->strings, &store->pool, id);
	if (!string || string->text || !id)
		return string != NULL;
	size_t size_bytes = strlen(text) + 1;
	string->text = pool_alloc(&store->pool, size_bytes);
	if (string->text)
		memcpy(string->text, text, size_bytes);
	return string->text != NULL;
}

static bool add_module(struct store *store, const struct module_def *def)
{
	struct module_def *module = pages_insert(&store->modules, &store->pool, def->id);
	if (module && def->id)
		*module = *def;
	store->has_managed_code |= def->role == MODULE_ROLE_SOURCE;
	return module != NULL;
}

/* Many locations share a name, so the answer is remembered with the name's string. */
static void classify(struct store *store, struct location *location)
{
	struct string *name = pages_find(&store->strings, location->name);
	struct string none = { 0 };
	name = name ? name : &none;
	enum module_role role = store_module(store, location->module).role;
	if (!name->module || name->module != location->module)
		name->traits = frame_classify(&(struct frame_evidence){
			store_module_path(store, location->module), name->text ? name->text : "",
			.readable = name->readable, .module_role = role });
	name->module = location->module;
	location->traits = name->traits;
	location->traits.is_inlined =
		module_role_has_lines(role) && location->offset & MANAGED_INLINED_BIT;
}

static bool add_location(struct store *store, const struct location_def *def)
{
	struct location *location = pages_insert(&store->locations, &store->pool, def->id);
	if (location && def->id) {
		location->offset = def->offset;
		location->module = def->module;
		classify(store, location);
	}
	return location != NULL;
}

static void add_name(struct store *store, const struct name_def *def)
{
	struct location *location = pages_find(&store->locations, def->location);
	struct string *name = pages_find(&store->strings, def->name);
	if (!location || !def->location || !name || !name->text)
		return;
	location->name = def->name;
	if (store->demangle && !name->readable && !location->traits.is_managed) {
		name->readable = demangle(name->text);
		if (name->readable)
			store->pool.bytes += strlen(name->readable) * 3 / 2;
	}
	classify(store, location);
}

static bool add_node(struct store *store, const struct node_def *def)
{
	if (def->parent >= def->id)
		return true;
	struct node *node = pages_insert(&store->nodes, &store->pool, def->id);
	bool is_whole = def->location && (!def->parent || store_node(store, def->parent).whole);
	if (node)
		*node = (struct node){ def->parent, def->location, is_whole };
	return node != NULL;
}

static bool add_task(struct store *store, const struct task_def *def)
{
	struct task *task = map_pointer(&store->tasks_by_id, def->id);
	if (task) {
		if (def->exec_ns > task->def.exec_ns && task->former.count < MOST_FORMER &&
		    !VEC_PUSH(&task->former, task->def))
			return false;
		task->def.exec_ns = MAX(task->def.exec_ns, def->exec_ns);
		task->def.end_ns = def->end_ns;
		text_copy(task->def.name, sizeof(task->def.name), def->name);
		return true;
	}
	struct task *process = map_pointer(&store->tasks_by_id, def->process);
	if (!def->id || def->tid < 0 || (def->tid && (!process || task_is_thread(process))))
		return true;

	struct map_slot *newest = map_insert(&store->tasks_by_tid, (uint64_t)def->tid);
	if (!newest || !VEC_RESERVE(&store->tasks, 1) ||
	    !(task = alloc_with_id(store, &store->tasks_by_id, def->id, sizeof(*task))))
		return false;
	task->def = *def;
	task->process = def->tid ? process : task;
	if (def->tid) {
		task->earlier = newest->pointer;
		newest->pointer = task;
	}
	store->tasks.items[store->tasks.count++] = task;
	return true;
}

static bool add_track(struct store *store, const struct track_def *def)
{
	struct track *track = map_pointer(&store->tracks_by_id, def->id);
	if (track) {
		track->def.estimated |= def->estimated;
		return true;
	}
	struct task *task = map_pointer(&store->tasks_by_id, def->task);
	if (!def->id || def->parent >= def->id || (def->task && !task) || !def->kind ||
	    def->kind > LANETOP_TRACK_INSTANTS)
		return true;

	if (!VEC_RESERVE(&store->tracks, 1) || (task && !VEC_RESERVE(&task->tracks, 1)) ||
	    !(track = alloc_with_id(store, &store->tracks_by_id, def->id, sizeof(*track))))
		return false;
	bool has_points = def->kind == LANETOP_TRACK_SAMPLES || def->kind == LANETOP_TRACK_INSTANTS;
	*track = (struct track){
		.def = *def,
		.source = store_string(store, def->source),
		.name = store_string(store, def->name),
		.role = store_string(store, def->role),
		.unit = store_string(store, def->unit),
		.task = task,
		.series = { .pool = &store->pool, .steps = !has_points },
	};
	store->tracks.items[store->tracks.count++] = track;
	if (task)
		task->tracks.items[task->tracks.count++] = track;
	return task || def->cpu < 0 || !track_is_counter(track) ||
	       VEC_PUSH(&store->cpu_tracks, track);
}

static bool add_row(struct store *store, struct track *track, const struct row *row,
		    const char *list)
{
	if (!track || row->state >= STATE_COUNT)
		return true;
	store->samples_added += track->def.kind == LANETOP_TRACK_SAMPLES;
	if (store->without_rows)
		return true;
	uint8_t flags = row->flags & (ROW_RESUMED | ROW_MARKS);
	if (row->stack && !store_node(store, row->stack).whole)
		flags |= ROW_TRUNCATED;
	size_t blocks = track->series.blocks.count;
	int err = series_append(&track->series, row, flags, list);
	if (blocks && track->series.blocks.count > blocks)
		digest_note_block(&track->series);
	return !err;
}

/* The ids of gaps rise, so a gap that is defined again is found by binary search. */
static bool add_gap(struct store *store, const struct gap *gap)
{
	size_t at = BISECT(i, store->gaps.count, store->gaps.items[i].id < gap->id);
	if (at == store->gaps.count) {
		store->lost_added += gap->count;
		return VEC_PUSH(&store->gaps, *gap);
	}
	if (store->gaps.items[at].id == gap->id)
		store->gaps.items[at] = *gap;
	return true;
}

static bool add_fact(struct store *store, const struct fact *fact)
{
	VEC_EACH(known, &store->facts)
		if (known->key == fact->key) {
			*known = *fact;
			return true;
		}
	return VEC_PUSH(&store->facts, *fact);
}

void store_apply(struct store *store, const struct batch *batch)
{
	bool whole = !batch->failed;
	VEC_EACH(def, &batch->strings)
		whole &= add_string(store, def->id, batch->text.data + def->at);
	VEC_EACH(def, &batch->modules)
		whole &= add_module(store, def);
	VEC_EACH(def, &batch->locations)
		whole &= add_location(store, def);
	VEC_EACH(def, &batch->names)
		add_name(store, def);
	VEC_EACH(def, &batch->nodes)
		whole &= add_node(store, def);
	VEC_EACH(epoch, &batch->epochs)
		whole &= VEC_PUSH(&store->epochs, *epoch);
	VEC_EACH(def, &batch->tasks)
		whole &= add_task(store, def);
	VEC_EACH(def, &batch->tracks)
		whole &= add_track(store, def);
	struct track *track = NULL;
	VEC_EACH(entry, &batch->rows) {
		if (!track || track->def.id != entry->track)
			track = map_pointer(&store->tracks_by_id, entry->track);
		whole &= add_row(store, track, &entry->row,
				 batch_annotations(batch, entry->annotations));
	}
	VEC_EACH(gap, &batch->gaps)
		whole &= add_gap(store, gap);
	VEC_EACH(note, &batch->notes)
		whole &= VEC_PUSH(&store->notes, *note);
	VEC_EACH(fact, &batch->facts)
		whole &= add_fact(store, fact);

	store->incomplete |= !whole;
	store->end_ns = MAX(store->end_ns, batch->end_ns);
	store->begin_ns = CLAMP(batch->begin_ns, store->begin_ns, store->end_ns);
	store->version++;
	if (store->is_borrowing)
		store->incomplete |= store->pool.spill_error != 0;
	else if (!store->pool.spills || store->pool.spill_error)
		evict_to_limit(store);
}
