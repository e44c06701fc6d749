#include "views/waits/readers.h"

#include "query/tracks.h"
#include "query/waiting.h"
#include "store/annotation.h"

/* A shorter hold seldom has a sample. Over many such holds, each reader is the last in some. */
#define SHORTEST_HOLD_NS (200 * US)

static bool is_by_reader(const struct track *lock, const struct row *release)
{
	struct annotations list = annotations_of(lock, release);
	for (struct annotation annotation; annotations_next(&list, &annotation);)
		if (annotation.type == LANETOP_ARGUMENT_BOOLEAN &&
		    strcmp(annotation.key, LANETOP_KEY_READERS) == 0)
			return annotation.integer != 0;
	return false;
}

/* The name of the innermost function of the program, or 0. */
static uint32_t own_function(const struct store *store, uint32_t stack)
{
	for (struct node node = store_node(store, stack); node.location;
	     node = store_node(store, node.parent))
		if (frame_is_own_code(store_location(store, node.location).traits))
			return store_location(store, node.location).name;
	return 0;
}

static bool prepare(struct readers *readers)
{
	bool ok = true;
	readers->is_prepared = true;
	EACH_IN_RANGE(at, readers->lock, readers->query) {
		uint32_t name = at.row->flags & ROW_RELEASED && is_by_reader(readers->lock, at.row)
					? own_function(readers->store, at.row->stack)
					: 0;
		ok &= !name || map_set_number(&readers->stacks, hash_number(at.row->address, name),
					      at.row->stack);
	}
	VEC_EACH(task, &readers->store->tasks)
		if (task_is_thread(*task) && (*task)->process == readers->lock->task)
			ok &= VEC_PUSH(&readers->threads, *task);
	return ok;
}

static uint32_t release_in(const struct readers *readers, uint64_t address, uint32_t stack)
{
	const struct store *store = readers->store;
	uint32_t release = 0;
	for (struct node node = store_node(store, stack); node.location && !release;
	     node = store_node(store, node.parent))
		release = (uint32_t)map_number(
			&readers->stacks,
			hash_number(address, store_location(store, node.location).name));
	return release;
}

static uint32_t release_of_wait(const struct readers *readers, struct wait wait,
				const struct row *release)
{
	return wait.row && wait.row->address != release->address
		       ? release_in(readers, release->address, wait.row->stack)
		       : 0;
}

/*
 * A reader may sleep, run, or have been preempted since its last sample. It may also run too
 * briefly for a sample, and then sleep.
 */
static uint32_t release_of_thread(const struct readers *readers, const struct task *thread,
				  int64_t from_ns, const struct row *release)
{
	struct wait wait = wait_at(thread, from_ns);
	if (wait.row)
		return release_of_wait(readers, wait, release);
	int64_t middle_ns = from_ns + (release->time_ns - from_ns) / 2;
	uint32_t found = release_of_wait(readers, wait_at(thread, middle_ns), release);
	const struct track *samples = task_track(thread, LANETOP_ROLE_SAMPLE);
	if (!samples || thread->def.end_ns < from_ns)
		return found;
	struct cursor at = series_at(&samples->series, from_ns);
	for (at = at.row ? at : series_from(&samples->series, from_ns);
	     !found && at.row && at.row->time_ns < release->time_ns; cursor_next(&at))
		found = release_in(readers, release->address, at.row->stack);
	return found;
}

bool readers_find(struct readers *readers, int64_t from_ns, const struct row *release)
{
	readers->found.count = 0;
	if (!release || release->time_ns - from_ns < SHORTEST_HOLD_NS ||
	    !is_by_reader(readers->lock, release))
		return true;
	bool ok = readers->is_prepared || prepare(readers);
	VEC_EACH(thread, &readers->threads) {
		uint32_t stack = (*thread)->def.tid == release->tid
					 ? 0
					 : release_of_thread(readers, *thread, from_ns, release);
		ok &= !stack || VEC_PUSH(&readers->found, (struct reader){ *thread, stack });
	}
	return ok;
}

void readers_free(struct readers *readers)
{
	map_free(&readers->stacks);
	VEC_FREE(&readers->threads);
	VEC_FREE(&readers->found);
}
