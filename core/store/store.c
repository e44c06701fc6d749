/* Creates and frees a store, and looks up its strings, stacks, tasks and facts. */
#include "store/store.h"

#include "base/text.h"
#include "store/digest.h"

int store_new(const struct store_options *options, struct store **out)
{
	*out = NEW(struct store, .lock = PTHREAD_RWLOCK_INITIALIZER,
		   .pool = { options->limit_bytes, .spills = options->keep_all, .fd = -1 },
		   .demangle = options->demangle, .without_rows = options->without_rows,
		   .strings.item_bytes = sizeof(struct string),
		   .modules.item_bytes = sizeof(struct module_def),
		   .locations.item_bytes = sizeof(struct location),
		   .nodes.item_bytes = sizeof(struct node));
	return *out ? 0 : -ENOMEM;
}

int store_new_borrowing(const struct store *lender, struct store **out)
{
	struct store_options options = { lender->pool.limit_bytes, true, lender->demangle, false };
	if (store_new(&options, out) != 0)
		return -ENOMEM;
	(*out)->is_borrowing = true;
	(*out)->is_from_file = lender->is_from_file;
	(*out)->strings = lender->strings;
	(*out)->modules = lender->modules;
	(*out)->locations = lender->locations;
	(*out)->has_managed_code = lender->has_managed_code;
	(*out)->nodes = lender->nodes;
	return 0;
}

void store_free_track(struct store *store, struct track *track)
{
	map_remove(&store->tracks_by_id, track->def.id);
	digest_trim(&track->series, FOREVER);
	series_free(&track->series);
	pool_free(&store->pool, track, sizeof(*track));
}

void store_free_task(struct store *store, struct task *task)
{
	map_remove(&store->tasks_by_id, task->def.id);
	VEC_FREE(&task->tracks);
	VEC_FREE(&task->former);
	pool_free(&store->pool, task, sizeof(*task));
}

void store_free(struct store *store)
{
	if (!store)
		return;
	VEC_EACH(track, &store->tracks)
		store_free_track(store, *track);
	VEC_EACH(task, &store->tasks)
		store_free_task(store, *task);
	if (store->is_borrowing)
		store->strings = store->modules = store->locations = store->nodes =
			(struct pages){ 0 };
	VEC_EACH(page, &store->strings.list)
		for (size_t i = 0; *page && i < PAGE_ITEMS; i++) {
			const struct string *string = (const struct string *)*page + i;
			free(string->text);
			free(string->readable);
		}
	pages_free(&store->strings, &store->pool);
	pages_free(&store->modules, &store->pool);
	pages_free(&store->locations, &store->pool);
	pages_free(&store->nodes, &store->pool);
	map_free(&store->tasks_by_id);
	map_free(&store->tasks_by_tid);
	map_free(&store->tracks_by_id);
	VEC_FREE(&store->epochs);
	VEC_FREE(&store->tasks);
	VEC_FREE(&store->tracks);
	VEC_FREE(&store->cpu_tracks);
	VEC_FREE(&store->gaps);
	VEC_FREE(&store->notes);
	VEC_FREE(&store->facts);
	VEC_EACH(remark, &store->remarks)
		free(*remark);
	VEC_FREE(&store->remarks);
	pool_close(&store->pool);
	pthread_rwlock_destroy(&store->lock);
	free(store);
}

void store_add_note(struct store *store, const char *format, ...)
{
	char text[2 * PATH_MAX];
	FORMAT_ARGUMENTS(text, format);
	char *copy = strdup(text);
	if (copy && !VEC_PUSH(&store->remarks, copy))
		free(copy);
}

size_t store_bytes(const struct store *store)
{
	return store->pool.bytes + store->outside_bytes + VEC_BYTES(&store->tasks) +
	       VEC_BYTES(&store->tracks) + VEC_BYTES(&store->gaps) +
	       map_bytes(&store->tasks_by_id) + map_bytes(&store->tasks_by_tid) +
	       map_bytes(&store->tracks_by_id);
}

void store_lock_read(struct store *store)
{
	pthread_rwlock_rdlock(&store->lock);
}

void store_lock_write(struct store *store)
{
	pthread_rwlock_wrlock(&store->lock);
}

bool store_try_lock_write(struct store *store)
{
	return pthread_rwlock_trywrlock(&store->lock) == 0;
}

void store_unlock(struct store *store)
{
	pthread_rwlock_unlock(&store->lock);
}

const char *store_string(const struct store *store, uint32_t id)
{
	const struct string *string = pages_find(&store->strings, id);
	return string && string->text ? string->text : "";
}

const char *store_function_name(const struct store *store, uint32_t id)
{
	const struct string *string = pages_find(&store->strings, id);
	return string && string->readable ? string->readable : store_string(store, id);
}

struct module_def store_module(const struct store *store, uint32_t id)
{
	const struct module_def *module = pages_find(&store->modules, id);
	return module ? *module : (struct module_def){ 0 };
}

const char *store_module_path(const struct store *store, uint32_t id)
{
	return store_string(store, store_module(store, id).path);
}

const char *store_fact(const struct store *store, const char *key)
{
	VEC_EACH(fact, &store->facts)
		if (strcmp(store_string(store, fact->key), key) == 0)
			return store_string(store, fact->value);
	return "";
}

int64_t store_fact_number(const struct store *store, const char *key)
{
	return strtoll(store_fact(store, key), NULL, 10);
}

const struct task *store_thread_at(const struct store *store, int32_t tid, int64_t time_ns)
{
	const struct task *task = tid > 0 ? map_pointer(&store->tasks_by_tid, (uint64_t)tid) : NULL;
	while (task && task->def.start_ns > time_ns)
		task = task->earlier;
	return task && time_ns <= task->def.end_ns ? task : NULL;
}

bool track_has_role(const struct track *track, const char *role)
{
	return strcmp(track->role, role) == 0;
}

const struct track *task_track(const struct task *task, const char *role)
{
	VEC_EACH(track, &task->tracks)
		if (track_has_role(*track, role))
			return *track;
	return NULL;
}

bool gap_covers(const struct gap *gap, const struct track *track)
{
	if (gap->track)
		return gap->track == track->def.id;
	return !gap->source || gap->source == track->def.source;
}
