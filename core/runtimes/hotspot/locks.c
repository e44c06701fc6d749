/*
 * A JavaThread points to the monitor that it waits for. A thread that is parked has the reason in
 * the field parkBlocker of its Thread object. The JVM does not list the fields of Java classes for
 * debuggers, so the two that are needed are recognised by what they hold.
 */
#include "runtimes/hotspot/locks.h"

#include "binary/pattern.h"

#define MOST_REMEMBERED 65536
#define LARGEST_THREAD_BYTES 1024
#define MOST_SUPERCLASSES 16
#define MOST_SIGHTINGS_IN_COLLECTION 4
#define PACKAGE "java/util/concurrent/locks/"

enum class_kind {
	CLASS_OTHER = 1,
	CLASS_THREAD,
	CLASS_CONDITION,
	CLASS_LOCK,
	CLASS_READ_WRITE_LOCK
};

static enum class_kind kind_of_class(struct remote *remote, const struct vm_layout *layout,
				     struct vm_locks *locks, uint64_t class)
{
	if (locks->class_kinds.count > MOST_REMEMBERED)
		map_free(&locks->class_kinds);
	struct map_slot *slot = class ? map_insert(&locks->class_kinds, class) : NULL;
	if (!slot || slot->number)
		return slot ? (enum class_kind)slot->number : CLASS_OTHER;
	SCOPED(buffer_free) struct buffer name = { 0 };
	vm_symbol(remote, layout, vm_read(remote, class, layout->class_name), &name);
	static const char *const patterns[] = {
		[CLASS_THREAD] = "java/lang/Thread",
		[CLASS_CONDITION] = PACKAGE "*$ConditionObject",
		[CLASS_LOCK] = PACKAGE "ReentrantLock$*Sync",
		[CLASS_READ_WRITE_LOCK] = PACKAGE "ReentrantReadWriteLock$*Sync",
	};
	slot->number = CLASS_OTHER;
	for (size_t kind = CLASS_THREAD; kind < COUNT_OF(patterns); kind++)
		slot->number =
			pattern_matches(buffer_text(&name), patterns[kind]) ? kind : slot->number;
	return (enum class_kind)slot->number;
}

/* Gives the size of java.lang.Thread itself, without what a subclass adds. */
static uint64_t size_of_thread(struct remote *remote, const struct vm_layout *layout,
			       struct vm_locks *locks, uint64_t object)
{
	uint64_t class = vm_class_of(remote, &locks->objects, object);
	for (int i = 0; class && i < MOST_SUPERCLASSES;
	     i++, class = vm_read(remote, class, layout->superclass))
		if (kind_of_class(remote, layout, locks, class) == CLASS_THREAD)
			return MIN(vm_read(remote, class, layout->instance_bytes) & ~(uint64_t)7,
				   LARGEST_THREAD_BYTES);
	return 0;
}

static void find_fields(struct remote *remote, const struct vm_layout *layout,
			struct vm_locks *locks, const struct vm_thread *thread, uint64_t object)
{
	const struct vm_objects *objects = &locks->objects;
	if (!locks->thread_bytes)
		locks->thread_bytes = size_of_thread(remote, layout, locks, object);
	for (uint64_t at = vm_first_reference(objects); at < locks->thread_bytes;
	     at += vm_reference_bytes(objects)) {
		uint64_t target = vm_reference_at(remote, objects, object + at);
		if (at % sizeof(uint64_t) == 0 &&
		    remote_word(remote, object + at) == thread->address)
			locks->java_thread_at = at;
		else if (target &&
			 kind_of_class(remote, layout, locks,
				       vm_class_of(remote, objects, target)) >= CLASS_CONDITION)
			locks->blocker_at = at;
	}
}

/*
 * A lock is known by the first address at which it was seen. If a thread waits at a new address
 * after a garbage collection, for an object of the same class as before, that lock has moved. A
 * thread that has not been seen to wait before is compared with the last thread that has.
 */
static uint64_t identify(struct remote *remote, const struct vm_layout *layout,
			 struct vm_locks *locks, struct vm_thread *thread, uint64_t object)
{
	uint64_t class = vm_class_of(remote, &locks->objects, object);
	uint64_t heap = vm_read(remote, 0, layout->java_heap);
	uint64_t collections = vm_read(remote, heap, layout->collections);
	struct vm_seen_lock last = thread->last.identity ? thread->last : locks->last;
	/* During a collection the object may be in either place, so nothing is learnt from it. */
	if (last.identity && vm_read(remote, heap, layout->is_collecting)) {
		uint64_t known = map_number(&locks->identities, hash_number(class, object));
		return known ? known : class == last.class ? last.identity : object;
	}
	if (locks->identities.count > MOST_REMEMBERED)
		map_free(&locks->identities);
	struct map_slot *slot = map_insert(&locks->identities, hash_number(class, object));
	bool has_moved = class == last.class && collections != last.collections;
	if (slot && !slot->number)
		slot->number = has_moved ? last.identity : object;
	/* The address may have been read before a collection, and the count after it. */
	if (object != last.object || class != last.class ||
	    (has_moved && ++last.doubtful_sightings > MOST_SIGHTINGS_IN_COLLECTION))
		last = (struct vm_seen_lock){ slot ? slot->number : object, class, object,
					      .collections = collections };
	locks->last = thread->last = last;
	return last.identity;
}

/* Newer JVMs keep a handle, which points to a reference of full width. */
static uint64_t object_in(struct remote *remote, uint64_t base, struct vm_field field,
			  bool is_handle)
{
	uint64_t value = vm_read(remote, base, field);
	return value && is_handle ? remote_word(remote, value) : value;
}

static struct runtime_lock parked_on(struct remote *remote, const struct vm_layout *layout,
				     struct vm_locks *locks, struct vm_thread *thread)
{
	const struct vm_objects *objects = &locks->objects;
	uint64_t own =
		object_in(remote, thread->address, layout->thread_object, layout->version >= 16);
	if (own && !locks->blocker_at)
		find_fields(remote, layout, locks, thread, own);
	uint64_t blocker = own && locks->blocker_at
				   ? vm_reference_at(remote, objects, own + locks->blocker_at)
				   : 0;
	enum class_kind kind = blocker ? kind_of_class(remote, layout, locks,
						       vm_class_of(remote, objects, blocker))
				       : CLASS_OTHER;
	if (kind < CLASS_LOCK)
		return (struct runtime_lock){ RUNTIME_LOCK_NONE };
	/* The first field of a lock is exclusiveOwnerThread. */
	uint64_t owner = vm_reference_at(remote, objects, blocker + vm_first_reference(objects));
	uint64_t holder = owner && locks->java_thread_at
				  ? remote_word(remote, owner + locks->java_thread_at)
				  : 0;
	return (struct runtime_lock){ kind == CLASS_LOCK ? RUNTIME_LOCK_MUTEX : RUNTIME_LOCK_RWLOCK,
				      kind == CLASS_LOCK ? "ReentrantLock"
							 : "ReentrantReadWriteLock",
				      identify(remote, layout, locks, thread, blocker),
				      .holder = vm_thread_tid(remote, layout, holder) };
}

struct runtime_lock vm_lock_waited_for(struct remote *remote, const struct vm_layout *layout,
				       struct vm_locks *locks, int32_t tid)
{
	struct vm_thread *thread = vm_thread_find(remote, layout, &locks->threads, tid);
	if (!thread)
		return (struct runtime_lock){ RUNTIME_LOCK_NONE };
	uint64_t monitor = vm_read(remote, thread->address, layout->pending_monitor);
	uint64_t object =
		monitor ? object_in(remote, monitor, layout->monitor_object, layout->version >= 16)
			: 0;
	struct runtime_lock lock =
		object ? (struct runtime_lock){ RUNTIME_LOCK_MUTEX, "monitor",
						identify(remote, layout, locks, thread, object),
						.holder = vm_monitor_owner(
							remote, layout, &locks->threads, monitor) }
		       : parked_on(remote, layout, locks, thread);
	lock.futexes.end = UINT64_MAX;
	lock.holder = lock.holder == tid ? 0 : lock.holder;
	return lock;
}

void vm_locks_free(struct vm_locks *locks)
{
	vm_threads_free(&locks->threads);
	map_free(&locks->class_kinds);
	map_free(&locks->identities);
}
