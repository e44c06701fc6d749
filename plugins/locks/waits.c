/* Classifies waits, and turns each thread's current wait into slices. */
#include "waits.h"

#include "base/procfs.h"
#include "call_sites.h"
#include "contention.h"
#include "fd_names.h"

/*
 * Tells a lock from a flag: a thread waits for a lock many times, but for a start flag only once.
 */
static bool is_first_wait(struct locks *locks, const struct thread *thread, const struct wait *wait)
{
	uint64_t key = hash_number(hash_number(1, thread->task.id), wait->call.arguments[0]);
	const struct cached_site *first = site_cache_find(locks, key);
	if (!first)
		site_cache_put(locks, key, &(struct call_site){ 0 }, wait->start_ns);
	return !first || first->time_ns == wait->start_ns;
}

void wait_identify(struct locks *locks, const struct thread *thread, struct wait *wait)
{
	const struct lanetop_host *host = locks->host;
	wait->kind = call_kind(&wait->call, &wait->site);
	if (call_may_be_flag(&wait->call, &wait->site) && is_first_wait(locks, thread, wait))
		wait->kind = OTHER;
	wait->address = 0;
	if (call_descriptor(&wait->call) >= 0) {
		if (!wait->label)
			fd_names_label_wait(locks, thread, call_descriptor(&wait->call), wait);
	} else if (!call_waits_on_futex(&wait->call)) {
		wait->label = host->intern(host, call_name(&wait->call));
	} else if (wait->kind == JOIN) {
		wait->label = host->intern(host, "thread");
	} else {
		wait->address = object_address(locks, thread, wait);
		const struct object *object = object_for(locks, thread, wait);
		wait->label = object ? object->label : 0;
	}
}

int32_t thread_inner_tid(struct thread *thread)
{
	if (!thread->inner_tid)
		thread->inner_tid = procfs_inner_tid(thread->process->task.tid, thread->task.tid);
	return thread->inner_tid;
}

/*
 * A lock's memory contains the tid by which the owner knows itself. In a container that differs
 * from the tid that we see, so it has to be translated.
 */
int32_t wait_owner(struct locks *locks, struct thread *waiter, const struct wait *wait,
		   const struct futex_memory *memory)
{
	int32_t owner = call_owner(&wait->call, &wait->site, memory);
	if (!owner || thread_inner_tid(waiter) == waiter->task.tid)
		return owner;
	MAP_EACH_POINTER(struct thread, thread, &locks->table.threads)
		if (thread->process == waiter->process && thread_inner_tid(thread) == owner)
			return thread->task.tid;
	return 0;
}

static void emit(struct locks *locks, struct thread *thread, uint32_t type, uint32_t flags,
		 int64_t time_ns)
{
	const struct lanetop_host *host = locks->host;
	const struct wait *wait = &thread->wait;
	uint32_t *track = &thread->tracks[wait->kind];
	if (!*track)
		*track = DECLARE_TRACK(host, LANETOP_TRACK_SLICES, kind_name(wait->kind),
				       .role = LANETOP_ROLE_WAIT, .task = thread->task.id,
				       .estimated = locks->method == BY_POLLING);
	EMIT_RECORD(host, type, *track, time_ns, .flags = flags | wait->flags, .label = wait->label,
		    .stack = wait->site.stack, .tid = wait->owner, .address = wait->address);
}

static void flush_wait(struct locks *locks, struct thread *thread)
{
	if (thread->activity == WAITING && !thread->is_emitted)
		emit(locks, thread, LANETOP_RECORD_SWITCH,
		     thread->wait.continues ? LANETOP_CONTINUES : 0, thread->wait.start_ns);
	thread->is_emitted = true;
}

static void update_waiters(struct locks *locks, struct thread *thread, const struct wait *wait,
			   int64_t time_ns)
{
	/* A runtime tells who holds its lock when a wait begins, so no poll is needed. */
	bool is_runtime_lock = wait && call_waits_for_runtime_lock(&wait->call, &wait->site);
	if (locks->method != BY_SWITCHES || is_runtime_lock || thread->is_counted_by_records)
		contention_move(locks, thread,
				locks->method != BY_SWITCHES || is_runtime_lock ? wait : NULL,
				time_ns);
	thread->is_counted_by_records = is_runtime_lock;
}

static void set_wait(struct locks *locks, struct thread *thread, const struct wait *wait)
{
	if (wait->site.stack != thread->wait.site.stack)
		call_site_assign(locks, &thread->wait.site, &wait->site);
	thread->wait = *wait;
}

static void end_slice(struct locks *locks, struct thread *thread, int64_t time_ns)
{
	flush_wait(locks, thread);
	if (thread->activity == WAITING)
		emit(locks, thread, LANETOP_RECORD_END, 0, time_ns);
}

void waits_begin(struct locks *locks, struct thread *thread, const struct wait *wait)
{
	end_slice(locks, thread, wait->start_ns);
	thread->activity = WAITING;
	thread->is_unconfirmed = false;
	set_wait(locks, thread, wait);
	thread->is_emitted = false;
	update_waiters(locks, thread, wait, wait->start_ns);
	if (thread->lock && thread->is_counted_by_records)
		contention_note_runtime_wait(locks, thread, wait);
}

void waits_begin_anew(struct locks *locks, struct thread *thread, const struct wait *wait)
{
	if (thread->is_emitted) {
		waits_revise(locks, thread, wait, wait->start_ns);
		return;
	}
	thread->activity = AWAKE;
	waits_begin(locks, thread, wait);
}

void waits_revise(struct locks *locks, struct thread *thread, const struct wait *wait,
		  int64_t time_ns)
{
	const struct wait *known = &thread->wait;
	bool same_kind = wait->kind == known->kind;
	bool is_different = !same_kind || wait->label != known->label ||
			    wait->owner != known->owner || wait->flags != known->flags ||
			    wait->site.stack != known->site.stack;
	if (thread->is_emitted && !same_kind)
		end_slice(locks, thread, time_ns);
	set_wait(locks, thread, wait);
	if (thread->is_emitted && is_different)
		emit(locks, thread, LANETOP_RECORD_SWITCH, LANETOP_CONTINUES, time_ns);
	update_waiters(locks, thread, wait, thread->is_emitted ? time_ns : wait->start_ns);
}

void waits_end(struct locks *locks, struct thread *thread, int64_t time_ns)
{
	time_ns = thread->woke_ns ? thread->woke_ns : time_ns;
	thread->woke_ns = 0;
	end_slice(locks, thread, time_ns);
	thread->activity = AWAKE;
	update_waiters(locks, thread, NULL, time_ns);
}

void waits_end_if_woken(struct locks *locks, struct thread *thread)
{
	if (thread->woke_ns)
		waits_end(locks, thread, thread->woke_ns);
}

void waits_flush(struct locks *locks)
{
	MAP_EACH_POINTER(struct thread, thread, &locks->table.threads) {
		waits_end_if_woken(locks, thread);
		flush_wait(locks, thread);
		if (thread->lock)
			contention_flush(locks, thread->lock);
	}
}

void waits_forget(struct locks *locks, int64_t from_ns, int64_t until_ns)
{
	locks->blind_until_ns = MAX(locks->blind_until_ns, until_ns);
	MAP_EACH_POINTER(struct thread, thread, &locks->table.threads) {
		waits_end(locks, thread, from_ns);
		contention_move(locks, thread, NULL, from_ns);
		thread->activity = UNSEEN;
		thread->since_ns = locks->blind_until_ns;
		thread->call_ns = thread->entered_ns = 0;
		thread->has_left_cpu = false;
	}
}

/* A wait that a poll has seen stays open, since a poll will also report its end. */
void waits_begin_skipping(struct locks *locks, int64_t time_ns)
{
	MAP_EACH_POINTER(struct thread, thread, &locks->table.threads) {
		waits_end_if_woken(locks, thread);
		thread->call_ns = thread->entered_ns = 0;
		thread->has_left_cpu = false;
		if (thread->activity == UNSEEN ||
		    (thread->activity == WAITING && thread->wait.timeslices))
			continue;
		thread->cut_ns = thread->activity == WAITING ? time_ns : 0;
		waits_end(locks, thread, time_ns);
		contention_move(locks, thread, NULL, time_ns);
		thread->since_ns = MAX(thread->since_ns, time_ns);
	}
	locks->is_skipping = true;
}

void waits_end_skipping(struct locks *locks, int64_t time_ns)
{
	MAP_EACH_POINTER(struct thread, thread, &locks->table.threads) {
		thread->activity = thread->activity == WAITING ? WAITING : UNSEEN;
		thread->is_unconfirmed = thread->activity == WAITING;
	}
	locks->is_skipping = false;
	locks->sampled_since_ns = time_ns;
}
