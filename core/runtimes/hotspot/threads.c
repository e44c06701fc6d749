/*
 * A thread that is met for the first time is looked for among the newest few. Beyond that, the
 * whole list is read again as often as the cost allows.
 */
#include "runtimes/hotspot/threads.h"

#include "base/system.h"

#define MOST_THREADS 16384
#define NEWEST_THREADS 32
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
		tid > 0 ? map_find_or_allocate(&threads->by_tid, (uint32_t)tid, sizeof(*thread))
			: NULL;
	if (!thread)
		return;
	uint64_t base = vm_read(remote, address, layout->stack_base);
	thread->address = address;
	thread->tid = tid;
	thread->owner_id = vm_read(remote, address, layout->owner_id);
	thread->stack =
		(struct address_range){ base - vm_read(remote, address, layout->stack_bytes),
					base };
}

static void read_newest(struct remote *remote, const struct vm_layout *layout,
			struct vm_threads *threads, uint64_t most)
{
	uint64_t list = vm_read(remote, 0, layout->thread_list);
	uint64_t count = list ? vm_read(remote, list, layout->list_length) : 0;
	for (uint64_t i = 1; i <= MIN(count, most); i++)
		add_thread(remote, layout, threads,
			   remote_word(remote, vm_read(remote, list, layout->list_threads) +
						       (count - i) * sizeof(uint64_t)));
	uint64_t next = list ? 0 : vm_read(remote, 0, layout->first_thread);
	for (; next && count++ < most; next = vm_read(remote, next, layout->next_thread))
		add_thread(remote, layout, threads, next);
}

static void read_all_if_due(struct remote *remote, const struct vm_layout *layout,
			    struct vm_threads *threads)
{
	int64_t start_ns = clock_now_ns();
	if (start_ns < threads->next_read_ns)
		return;
	MAP_EACH_POINTER(struct vm_thread, thread, &threads->by_tid)
		*thread = (struct vm_thread){ .tid = thread->tid, .last = thread->last };
	read_newest(remote, layout, threads, MOST_THREADS);
	threads->next_read_ns = start_ns + (clock_now_ns() - start_ns) * READ_DUTY;
}

struct vm_thread *vm_thread_find(struct remote *remote, const struct vm_layout *layout,
				 struct vm_threads *threads, int32_t tid)
{
	if (threads->by_tid.count > 2 * (size_t)MOST_THREADS)
		vm_threads_free(threads);
	struct vm_thread *thread =
		map_find_or_allocate(&threads->by_tid, (uint32_t)tid, sizeof(*thread));
	if (!thread || vm_thread_tid(remote, layout, thread->address) == tid)
		return thread;
	if (!thread->tid)
		read_newest(remote, layout, threads, NEWEST_THREADS);
	thread->tid = tid;
	if (vm_thread_tid(remote, layout, thread->address) != tid)
		read_all_if_due(remote, layout, threads);
	return vm_thread_tid(remote, layout, thread->address) == tid ? thread : NULL;
}

/* Before JDK 24 the owner is the thread's address, or that of a record on its stack. */
static int32_t find_owner(struct remote *remote, const struct vm_layout *layout,
			  const struct vm_threads *threads, uint64_t owner)
{
	MAP_EACH_POINTER(const struct vm_thread, thread, &threads->by_tid) {
		bool matches =
			layout->owner_id.size_bytes
				? thread->owner_id == owner
				: thread->address == owner || range_has(thread->stack, owner);
		if (matches && vm_thread_tid(remote, layout, thread->address) == thread->tid)
			return thread->tid;
	}
	return 0;
}

int32_t vm_monitor_owner(struct remote *remote, const struct vm_layout *layout,
			 struct vm_threads *threads, uint64_t monitor)
{
	uint64_t owner = vm_read(remote, monitor, layout->monitor_owner);
	int32_t tid = owner ? find_owner(remote, layout, threads, owner) : 0;
	if (!owner || tid)
		return tid;
	read_all_if_due(remote, layout, threads);
	return find_owner(remote, layout, threads, owner);
}

void vm_threads_free(struct vm_threads *threads)
{
	map_free_pointers(&threads->by_tid);
}
