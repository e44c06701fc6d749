/* Keeps and names what is waited for by address, in bounded memory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "locks.h"

#define MOST_IDLE_OBJECTS 8192
/* glibc waits on a word this far into a condition variable; since 2.41, 8 bytes less. */
#define CONDVAR_OFFSET 40
/* bionic waits this far into a read-write lock. */
#define BIONIC_READER_OFFSET 28
#define BIONIC_WRITER_OFFSET 32

uint32_t label_for(struct locks *locks, const char *name, const char *plainer)
{
	const size_t slots = sizeof(locks->labels) / sizeof(locks->labels[0]);
	uint64_t hash = mix_text(name) | 1;
	size_t at = (hash >> 1) % slots;
	while (locks->labels[at] && locks->labels[at] != hash)
		at = (at + 1) % slots;
	if (!locks->labels[at] && locks->label_count == MOST_LABELS) {
		locks->host->note(locks->host, LANETOP_ROLE_WAIT,
				  "Over 16384 objects were waited for, so later ones have only a "
				  "general name; profile a shorter time.");
		return locks->host->intern(locks->host, plainer);
	}
	locks->label_count += !locks->labels[at];
	locks->labels[at] = hash;
	return locks->host->intern(locks->host, name);
}

static bool name_variable(struct locks *locks, const struct thread *thread, uint64_t address,
			  char *name)
{
	return locks->stacks->name_data(locks->host, thread->task, address, name, NAME_BYTES) == 0;
}

uint64_t object_address(struct locks *locks, const struct thread *thread, const struct wait *wait)
{
	uint64_t word = wait->call.arguments[0];
	char name[NAME_BYTES];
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
	locks->lanes -= object->lane != 0;
	table_remove(&locks->objects, &object->entry);
	free(object);
}

void objects_forget(struct locks *locks, const struct process *process)
{
	TABLE_EACH(object, object, &locks->objects)
		if (!process || object->process == process)
			free_object(locks, object);
}

static struct object *add_object(struct locks *locks, struct process *process, uint64_t key)
{
	if (locks->objects.count >= locks->sweep_at) {
		TABLE_EACH(object, idle, &locks->objects)
			if (!idle->waiters && !idle->lane)
				free_object(locks, idle);
		locks->sweep_at = locks->objects.count + MOST_IDLE_OBJECTS;
	}
	struct object *object = calloc(1, sizeof(*object));
	if (object) {
		object->process = process;
		process->has_objects = true;
		table_add(&locks->objects, &object->entry, key);
	}
	return object;
}

/* One on the heap has no name until a wait for it comes with a stack. */
static void name_object(struct locks *locks, const struct thread *thread, const struct wait *wait,
			struct object *object)
{
	const char *kind = wait->kind == OTHER ? "futex" : kind_name(wait->kind);
	char plainer[NAME_BYTES];
	object->kind = wait->kind;
	if (name_variable(locks, thread, object->address, object->name))
		snprintf(plainer, sizeof(plainer), "%.*s", (int)strcspn(object->name, "+"),
			 object->name);
	else if (wait->site.function[0] &&
		 snprintf(object->name, NAME_BYTES, "%s in %s", kind, wait->site.function) > 0)
		snprintf(plainer, sizeof(plainer), "%s", kind);
	else
		return;
	object->label = label_for(locks, object->name, plainer);
}

struct object *object_for(struct locks *locks, const struct thread *thread, const struct wait *wait)
{
	/* A freed lock's address can be that of a semaphore next, which must not take its name. */
	uint64_t key = mix(mix(thread->process->image, wait->address),
			   kind_is_lock(wait->kind) ? MUTEX : wait->kind);
	struct object *object = table_find(&locks->objects, key);
	if (!object && !(object = add_object(locks, thread->process, key)))
		return NULL;
	object->address = wait->address;
	if (!object->label)
		name_object(locks, thread, wait, object);
	return object;
}
