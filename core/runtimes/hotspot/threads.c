/* The list is read again when a thread is missing from it, as far as the cost allows. */
#include "runtimes/hotspot/threads.h"

#include "base/system.h"

#define MOST_THREADS 16384
#define READ_DUTY 100 /* Reading the list may take 1% of the time. */

int32_t vm_thread_tid(struct remote *remote, const struct vm_layout *layout, uint64_t address)
{
	uint64_t os_thread = address ? vm_read(remote, address, layout->os_thread) : 0;
	return os_thread ? (int32_t)vm_read(remote, os_thread, layout->tid) : 0;
}

static void add_thread(struct remote *remote, const struct vm_layout *layout,
		       struct vm_threads *threads, uint64_t address)
{
	int32_t tid = vm_thread_tid(remote, layout, address);
	struct vm_thread *thread =
		tid > 0 ? map_find_or_allocate(&threads->by_tid, (uint32_t)tid, sizeof(*thread)) : NULL;
	if (!thread)
		return;
	uint64_t base = vm_read(remote, address, layout->stack_base);
	thread->address = address;
	thread->tid = tid;
	thread->owner_id = vm_read(remote, address, layout->owner_id);
	thread->stack =
		(struct address_range){ base - vm_read(remote, address, layout->stack_bytes), base };
}

static void read_list(struct remote *remote, const struct vm_layout *layout,
		      struct vm_threads *threads)
{
	int64_t start_ns = clock_now_ns();
	MAP_EACH_POINTER(struct vm_thread, thread, &threads->by_tid)
		thread->address = 0;
	uint64_t list = vm_read(remote, 0, layout->thread_list);
	uint64_t count = list ? MIN(vm_read(remote, list, layout->list_length), MOST_THREADS) : 0;
	for (uint64_t i = 0; i < count; i++)
		add_thread(remote, layout, threads,
			   remote_word(remote, vm_read(remote, list, layout->list_threads) +
						       i * sizeof(uint64_t)));
	uint64_t next = list ? 0 : vm_read(remote, 0, layout->first_thread);
	for (; next && count++ < MOST_THREADS; next = vm_read(remote, next, layout->next_thread))
		add_thread(remote, layout, threads, next);
	MAP_EACH_POINTER(struct vm_thread, thread, &threads->by_tid)
		if (!thread->address) {
			map_remove(&threads->by_tid, (uint32_t)thread->tid);
			free(thread);
		}
	threads->next_read_ns = start_ns + (clock_now_ns() - start_ns) * READ_DUTY;
}

struct vm_thread *vm_thread_find(struct remote *remote, const struct vm_layout *layout,
				 struct vm_threads *threads, int32_t tid)
{
	struct vm_thread *thread = map_pointer(&threads->by_tid, (uint32_t)tid);
	if (thread && vm_thread_tid(remote, layout, thread->address) == tid)
		return thread;
	if (clock_now_ns() < threads->next_read_ns)
		return NULL;
	read_list(remote, layout, threads);
	remote_begin(remote, 0);
	return map_pointer(&threads->by_tid, (uint32_t)tid);
}

/* Before JDK 24 the owner is the thread's address, or that of a record on its stack. */
int32_t vm_monitor_owner(struct remote *remote, const struct vm_layout *layout,
			 const struct vm_threads *threads, uint64_t monitor)
{
	uint64_t owner = vm_read(remote, monitor, layout->monitor_owner);
	MAP_EACH_POINTER(const struct vm_thread, thread, &threads->by_tid)
		if (owner && (layout->owner_id.size_bytes
				      ? thread->owner_id == owner
				      : thread->address == owner || range_has(thread->stack, owner)))
			return thread->tid;
	return 0;
}

void vm_threads_free(struct vm_threads *threads)
{
	map_free_pointers(&threads->by_tid);
}
