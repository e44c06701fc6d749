/* Lists the types of runtime, and guards each process's runtime with a lock. */
#include "runtimes/runtimes.h"

#include "base/system.h"

#define RETRY_NS (20 * MS)

static const struct runtime_type *const types[] = { &runtime_hotspot, &runtime_cpython, &runtime_v8,
						    &runtime_art };

struct runtime_entry {
	struct runtimes *owner;
	pthread_mutex_t lock; /* guards the runtime and the scratch memory */
	struct runtime runtime;
	struct observation *scratch;
	/* These are the collector's. */
	int status; /* the result of the last attempt to open the runtime */
	int64_t tried_ns, used_ns;
	struct error problem;
	int32_t collecting_tid; /* the thread whose newest stack is in the garbage collector, or 0
				 */
};

struct runtimes {
	struct managed_functions *functions;
	/* An observer holds this for reading. The collector writes only to change the map. */
	pthread_rwlock_t lock;
	struct map open_entries; /* by pid */
	int64_t used_ns[PROMPT_ALWAYS + 1];
	void (*on_open)(void *user);
	void *user;
};

const struct runtime_type *runtime_type_of(const struct image *image, struct symbols *symbols)
{
	SCOPED(buffer_free) struct buffer names = { 0 };
	if (image->arch == &arch_native)
		exports_read_names(image, &names);
	for (size_t i = 0; names.size && i < COUNT_OF(types); i++) {
		const struct runtime_type *type = types[i];
		if (!memmem(names.data, names.size, type->marker, strlen(type->marker) + 1))
			continue;
		exports_load(image, type->symbols, type->wants_private_symbols, symbols);
		if (exports_find(symbols, type->marker))
			return type;
		symbols_free(symbols);
	}
	return NULL;
}

struct runtimes *runtimes_new(struct managed_functions *functions)
{
	return NEW(struct runtimes, functions,
		   .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP);
}

void runtimes_free(struct runtimes *runtimes)
{
	if (runtimes)
		map_free(&runtimes->open_entries);
	free(runtimes);
}

void runtimes_watch(struct runtimes *runtimes, void (*on_open)(void *user), void *user)
{
	runtimes->on_open = on_open;
	runtimes->user = user;
}

static void free_entry(struct runtime_entry *entry)
{
	struct runtime *runtime = &entry->runtime;
	runtime->type->close(runtime->state);
	map_free(&runtime->inner_tids);
	VEC_FREE(&runtime->pauses);
	free(runtime->remote);
	free(entry->scratch);
	free(entry);
}

static size_t bytes_of_observation(size_t frames)
{
	return sizeof(struct observation) + frames * sizeof(struct managed_frame);
}

struct runtime_entry *runtimes_add(struct runtimes *runtimes, const struct runtime_type *type,
				   int32_t pid)
{
	struct runtime_entry *entry =
		NEW(struct runtime_entry, runtimes, PTHREAD_MUTEX_INITIALIZER,
		    { type, pid, .functions = runtimes->functions }, .status = -EAGAIN);
	if (!entry)
		return NULL;
	entry->runtime.remote = remote_new(pid);
	entry->scratch = malloc(bytes_of_observation(MOST_MANAGED_FRAMES));
	if (entry->runtime.remote && entry->scratch)
		return entry;
	free_entry(entry);
	return NULL;
}

void runtimes_remove(struct runtime_entry *entry)
{
	if (!entry)
		return;
	struct runtimes *runtimes = entry->owner;
	pthread_rwlock_wrlock(&runtimes->lock);
	if (map_pointer(&runtimes->open_entries, (uint32_t)entry->runtime.pid) == entry)
		map_remove(&runtimes->open_entries, (uint32_t)entry->runtime.pid);
	pthread_rwlock_unlock(&runtimes->lock);
	free_entry(entry);
}

static void explain(struct runtime_entry *entry, int err, struct error *why)
{
	const struct runtime *runtime = &entry->runtime;
	if (err == -EPERM || err == -EACCES || err == -ENOSYS)
		error_format(why,
			     "lanetop may not read the program's memory; let lanetop launch the "
			     "program, give a container the capability SYS_PTRACE, or %s",
			     system_root_remedy());
	else if (err == -ESRCH)
		error_format(why, "the program ended before lanetop could read them");
	else if (err == -ENOMEM)
		error_format(why, "memory ran out");
	else if (err != -ENOTSUP)
		error_format(why, "%s was still starting", runtime->type->name);
	error_format(&entry->problem, "Some stacks lack their %s frames, because %s.",
		     runtime->type->language, why->text);
}

/* No other thread knows the entry until it is open. */
static int try_to_open(struct runtime_entry *entry, struct runtime_symbols symbols)
{
	struct runtime *runtime = &entry->runtime;
	struct runtimes *runtimes = entry->owner;
	struct error why = { "" };
	remote_begin(runtime->remote, 0);
	int err = runtime->type->open(runtime, symbols, &why);
	int read_error = remote_error(runtime->remote);
	if (read_error)
		err = read_error == -EFAULT ? -EAGAIN : read_error;
	if (err) {
		runtime->type->close(runtime->state);
		runtime->state = NULL;
		explain(entry, err, &why);
		return err;
	}
	pthread_rwlock_wrlock(&runtimes->lock);
	map_set_pointer(&runtimes->open_entries, (uint32_t)runtime->pid, entry);
	pthread_rwlock_unlock(&runtimes->lock);
	return 0;
}

const char *runtime_use(struct runtime_entry *entry, struct runtime_symbols symbols)
{
	entry->used_ns = clock_now_ns();
	bool tries = entry->status == -EAGAIN && entry->used_ns - entry->tried_ns >= RETRY_NS;
	if (tries) {
		entry->tried_ns = entry->used_ns;
		entry->status = try_to_open(entry, symbols);
	}
	if (entry->status == 0 || entry->status == -EAGAIN)
		entry->owner->used_ns[entry->runtime.type->prompt] = entry->used_ns;
	if (tries && entry->owner->on_open)
		entry->owner->on_open(entry->owner->user);
	return entry->status ? entry->problem.text : NULL;
}

const struct runtime *runtime_of_entry(const struct runtime_entry *entry)
{
	return &entry->runtime;
}

int runtime_take_step(struct runtime_entry *entry, struct runtime_step *step)
{
	pthread_mutex_lock(&entry->lock);
	int err = entry->runtime.type->step(&entry->runtime, step);
	pthread_mutex_unlock(&entry->lock);
	return err;
}

/*
 * A pause goes on for as long as its thread is seen nowhere else, since the thread may be waiting
 * for the collector's helpers. Observers never touch the pauses, so this needs no lock.
 */
void runtime_note_stack(struct runtime_entry *entry, int32_t tid, bool is_collecting,
			int64_t time_ns, int64_t weight_ns)
{
	struct runtime *runtime = &entry->runtime;
	if (!is_collecting && tid == entry->collecting_tid)
		entry->collecting_tid = 0;
	if (!is_collecting || !weight_ns)
		return;
	struct pause pause = { time_ns - weight_ns / 2, time_ns + weight_ns / 2, "collection",
			       true };
	int64_t gap_ns = tid == entry->collecting_tid ? RUNTIME_PAUSE_GAP_NS : 0;
	if (runtime->pauses.count && pause.from_ns - VEC_LAST(&runtime->pauses)->to_ns < gap_ns)
		VEC_LAST(&runtime->pauses)->to_ns = pause.to_ns;
	else
		(void)VEC_PUSH(&runtime->pauses, pause);
	entry->collecting_tid = tid;
}

void runtime_take_pauses(struct runtime_entry *entry, int64_t until_ns,
			 void (*visit)(void *user, const struct pause *pause), void *user)
{
	struct runtime *runtime = &entry->runtime;
	if (entry->status == 0 && runtime->type->poll_pauses) {
		pthread_mutex_lock(&entry->lock);
		runtime->type->poll_pauses(runtime);
		pthread_mutex_unlock(&entry->lock);
	}
	size_t count = 0;
	for (; count < runtime->pauses.count && runtime->pauses.items[count].to_ns < until_ns;
	     count++)
		visit(user, &runtime->pauses.items[count]);
	if (count)
		VEC_REMOVE(&runtime->pauses, 0, count);
}

enum prompt_need runtimes_need(const struct runtimes *runtimes, int64_t since_ns)
{
	enum prompt_need need = PROMPT_ALWAYS;
	while (need && runtimes->used_ns[need] <= MAX(since_ns, 0))
		need--;
	return need;
}

bool runtimes_any_open(const struct runtimes *runtimes)
{
	return runtimes->open_entries.count > 0;
}

bool runtimes_has(struct runtimes *runtimes, int32_t pid)
{
	pthread_rwlock_rdlock(&runtimes->lock);
	bool has = map_find(&runtimes->open_entries, (uint32_t)pid) != NULL;
	pthread_rwlock_unlock(&runtimes->lock);
	return has;
}

struct observation *observation_copy(const struct observation *observation)
{
	return copy_new(observation, bytes_of_observation(observation->count));
}

struct observation *runtimes_observe(struct runtimes *runtimes, int32_t pid,
				     const struct thread_copy *thread)
{
	struct observation *copy = NULL;
	pthread_rwlock_rdlock(&runtimes->lock);
	struct runtime_entry *entry = map_pointer(&runtimes->open_entries, (uint32_t)pid);
	if (entry && entry->runtime.type->prompt >=
			     (thread->may_wait ? PROMPT_AT_SWITCHES : PROMPT_ALWAYS)) {
		pthread_mutex_lock(&entry->lock);
		*entry->scratch = (struct observation){ 0 };
		remote_begin(entry->runtime.remote, (uint32_t)thread->tid);
		entry->runtime.type->observe(&entry->runtime, thread, entry->scratch);
		copy = observation_copy(entry->scratch);
		pthread_mutex_unlock(&entry->lock);
	}
	pthread_rwlock_unlock(&runtimes->lock);
	return copy;
}
