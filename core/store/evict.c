/* Frees the rows, tracks, tasks, gaps and stacks that lie before the store's new beginning. */
#include "store/evict.h"

#include "store/digest.h"

/* A thread is stale once its process is, even if a damaged recording says that it lives on. */
static bool is_stale(const struct store *store, const struct task *task)
{
	return task->def.end_ns < store->begin_ns || task->process->def.end_ns < store->begin_ns;
}

/* Frees a track's old rows. If its task is stale, frees the whole track and returns false. */
static bool trim_track(struct store *store, struct track *track)
{
	if (track->task && is_stale(store, track->task)) {
		store_free_track(store, track);
		return false;
	}
	digest_trim(&track->series, store->begin_ns);
	series_trim(&track->series, store->begin_ns);
	return true;
}

static void evict_tasks(struct store *store)
{
	VEC_EACH(task, &store->tasks)
		while ((*task)->earlier && is_stale(store, (*task)->earlier))
			(*task)->earlier = (*task)->earlier->earlier;

	/* Go backwards, so that a thread is freed before the process that it points to. */
	for (size_t i = store->tasks.count; i--;) {
		struct task *task = store->tasks.items[i];
		if (!is_stale(store, task))
			continue;
		struct map_slot *newest = map_find(&store->tasks_by_tid, (uint64_t)task->def.tid);
		if (newest && newest->pointer == task)
			newest->pointer = task->earlier;
		if (newest && !newest->pointer)
			map_remove(&store->tasks_by_tid, (uint64_t)task->def.tid);
		store_free_task(store, task);
		store->tasks.items[i] = NULL;
	}
	VEC_KEEP_IF(task, &store->tasks, *task);
}

/*
 * Marks the epochs whose stacks a series uses. Epoch N holds the nodes before epochs[N].first_node,
 * and the current epoch comes after the last entry.
 */
static void mark_epochs(const struct store *store, const struct series *series, bool *used)
{
	const struct epoch *ends = store->epochs.items;
	size_t count = store->epochs.count;
	for (struct cursor at = series_from(series, store->begin_ns); at.row; cursor_next(&at))
		if (at.row->stack)
			used[BISECT(i, count, ends[i].first_node <= at.row->stack)] = true;
}

static void evict_stacks(struct store *store)
{
	size_t count = store->epochs.count;
	SCOPED_FREE bool *used = count ? array_new(count + 1, sizeof(*used)) : NULL;
	if (!used)
		return;
	VEC_EACH(track, &store->tracks)
		if (!track_is_counter(*track))
			mark_epochs(store, &(*track)->series, used);

	struct epoch start = { 0 };
	size_t leading = 0;
	for (size_t i = 0; i < count; i++) {
		struct epoch end = store->epochs.items[i];
		if (!used[i]) {
			pages_drop(&store->nodes, &store->pool, start.first_node, end.first_node);
			pages_drop(&store->locations, &store->pool, start.first_location,
				   end.first_location);
			leading += leading == i;
		}
		start = end;
	}
	VEC_REMOVE(&store->epochs, 0, leading);
}

void evict_before(struct store *store, int64_t before_ns)
{
	store->begin_ns = CLAMP(before_ns, store->begin_ns, store->end_ns);
	VEC_KEEP_IF(track, &store->tracks, trim_track(store, *track));
	evict_tasks(store);
	VEC_KEEP_IF(gap, &store->gaps, gap->to_ns >= store->begin_ns);
	evict_stacks(store);
}

void evict_to_limit(struct store *store)
{
	/*
	 * Some memory cannot be freed, such as that of strings and living threads. Even if that
	 * alone is over the limit, the newest moment stays.
	 */
	const int64_t least_ns = 100 * MS;
	size_t limit_bytes = store->pool.limit_bytes;
	if (store_bytes(store) <= limit_bytes)
		return;
	while (store_bytes(store) > limit_bytes / 8 * 7 &&
	       store->end_ns - store->begin_ns > least_ns)
		evict_before(store, store->begin_ns + (store->end_ns - store->begin_ns) / 8);
}
