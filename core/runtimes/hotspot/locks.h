/* Finds the monitor, or the lock of java.util.concurrent, that a Java thread waits for. */
#pragma once

#include "runtimes/hotspot/objects.h"
#include "runtimes/hotspot/threads.h"

/* Set `objects`, and zero the rest. */
struct vm_locks {
	struct vm_objects objects;
	struct vm_threads threads;
	/* Offsets in a java.lang.Thread. Each is 0 until it has been found. */
	uint64_t thread_bytes, blocker_at, java_thread_at;
	struct map class_kinds;   /* by the address of a Klass */
	struct map identities;    /* by a lock object's class and address */
	struct vm_seen_lock last; /* the one that any thread waited for last */
};

/* The kind of the result is RUNTIME_LOCK_NONE if the thread waits for no lock. */
struct runtime_lock vm_lock_waited_for(struct remote *remote, const struct vm_layout *layout,
				       struct vm_locks *locks, int32_t tid);
void vm_locks_free(struct vm_locks *locks);
