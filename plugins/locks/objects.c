/* Finds the object that contains a futex word, and gives the object a name. */
#include "objects.h"

#include "base/text.h"

#define MOST_LABELS 16384
#define MOST_IDLE_OBJECTS 8192
/* glibc waits on the word at this offset in a condition variable. Since 2.41 it is 8 bytes less. */
#define CONDVAR_OFFSET 40
/* bionic waits on the words at these offsets in a read-write lock. */
#define BIONIC_READER_OFFSET 28
#define BIONIC_WRITER_OFFSET 32

uint32_t label_for(struct locks *locks, const char *name, const char *general_name)
{
	uint32_t label = host_intern_bounded(locks->host, &locks->labels, MOST_LABELS, name);
	if (label)
		return label;
	locks->host->note(locks->host, LANETOP_ROLE_WAIT,
			  "Over 16384 objects were waited for, so later ones have only a general "
			  "name; profile a shorter time.");
	return locks->host->intern(locks->host, general_name);
}

static bool name_variable(struct locks *locks, const struct thread *thread, uint64_t address,
			  char *name)
{
	return locks->stacks->name_data(locks->host, thread->task.id, address, name, NAME_BYTES) ==
	       0;
}

uint64_t object_address(struct locks *locks, const struct thread *thread, const struct wait *wait)
{
	uint64_t word = wait->call.arguments[0];
	char name[NAME_BYTES];
	if (call_waits_for_runtime_lock(&wait->call, &wait->site))
		return wait->site.runtime_lock.address;
	if (wait->site.is_rust_writer)
		return word - sizeof(uint32_t);
	if (wait->site.in_bionic && wait->kind == RWLOCK)
		return word -
		       (wait->site.is_bionic_writer ? BIONIC_WRITER_OFFSET : BIONIC_READER_OFFSET);
	if (!wait->site.by_pthread || (wait->kind != RWLOCK && wait->kind != CONDVAR))
		return word;
	if (wait->kind == RWLOCK)
		return word - call_rwlock_offset(&wait->call);
	word -= word % 8;
	if (!name_variable(locks, thread, word, name))
		return word - CONDVAR_OFFSET;
	const char *plus = strrchr(name, '+');
	return word - MIN(plus ? strtoull(plus + 1, NULL, 10) : 0, CONDVAR_OFFSET);
}

static void free_object(struct locks *locks, struct object *object)
{
	locks->own_track_count -= object->own_track != 0;
	map_remove(&locks->objects, object->key);
	free(object);
}

void objects_forget(struct locks *locks, const struct process *process)
{
	if (!process->has_objects)
		return;
	MAP_EACH_POINTER(struct object, object, &locks->objects)
		if (object->process == process)
			free_object(locks, object);
}

static struct object *add_object(struct locks *locks, struct process *process, uint64_t key)
{
	if (locks->objects.count >= locks->sweep_at) {
		MAP_EACH_POINTER(struct object, idle, &locks->objects)
			if (!idle->waiters && !idle->own_track)
				free_object(locks, idle);
		locks->sweep_at = locks->objects.count + MOST_IDLE_OBJECTS;
	}
	struct object *object = map_find_or_allocate(&locks->objects, key, sizeof(*object));
	if (object) {
		object->key = key;
		object->process = process;
		process->has_objects = true;
	}
	return object;
}

/*
 * A global object is named after its variable. An object on the heap is named after a function that
 * waited for it, so it has no name until a wait comes with a stack.
 */
static void name_object(struct locks *locks, const struct thread *thread, const struct wait *wait,
			struct object *object)
{
	const char *kind = call_waits_for_runtime_lock(&wait->call, &wait->site)
				   ? wait->site.runtime_lock.name
			   : wait->kind == OTHER ? "futex"
						 : kind_name(wait->kind);
	char general_name[NAME_BYTES];
	if (wait->kind == GIL) {
		text_copy(object->name, NAME_BYTES, kind);
		object->label = label_for(locks, kind, kind);
	} else if (name_variable(locks, thread, object->address, object->name)) {
		text_copy_until(general_name, sizeof(general_name), object->name, "+");
		object->label = label_for(locks, object->name, general_name);
	} else if (wait->site.function[0]) {
		snprintf(object->name, NAME_BYTES, "%s in %s", kind, wait->site.function);
		object->label = label_for(locks, object->name, kind);
	}
}

struct object *object_for(struct locks *locks, const struct thread *thread, const struct wait *wait)
{
	/*
	 * The kind is part of the key. A semaphore may later get the address of a freed lock, and
	 * must not inherit that lock's name.
	 */
	uint64_t key = hash_number(hash_number(thread->process->image, wait->address),
				   kind_is_lock(wait->kind) ? MUTEX : wait->kind);
	struct object *object = map_pointer(&locks->objects, key);
	if (!object && !(object = add_object(locks, thread->process, key)))
		return NULL;
	object->address = wait->address;
	if (!object->label)
		name_object(locks, thread, wait, object);
	return object;
}
