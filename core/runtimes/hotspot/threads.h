/* Finds the JVM's JavaThread structs. */
#pragma once

#include "runtimes/hotspot/layout.h"

struct vm_seen_lock {
	uint64_t identity, class, object;
	uint64_t collections; /* how many the object is known to have stayed in place through */
	unsigned doubtful_sightings; /* those since a further collection began */
};

struct vm_thread {
	uint64_t address;  /* 0 if it is no Java thread, or has ended */
	int32_t tid;       /* in the JVM's own PID namespace */
	uint64_t owner_id; /* what stands for it as the owner of a monitor, from JDK 24 on */
	struct address_range stack;

	struct vm_seen_lock last; /* the one that it waited for last */
};

/* A zeroed list is empty. */
struct vm_threads {
	struct map by_tid;
	int64_t next_read_ns;
};

/* Returns NULL if it is no Java thread. The result is valid until the next call. */
struct vm_thread *vm_thread_find(struct remote *remote, const struct vm_layout *layout,
				 struct vm_threads *threads, int32_t tid);
/* Gives the tid of the thread at an address, or 0. */
int32_t vm_thread_tid(struct remote *remote, const struct vm_layout *layout, uint64_t address);
/* Gives the tid of a monitor's owner, or 0. */
int32_t vm_monitor_owner(struct remote *remote, const struct vm_layout *layout,
			 struct vm_threads *threads, uint64_t monitor);
void vm_threads_free(struct vm_threads *threads);
