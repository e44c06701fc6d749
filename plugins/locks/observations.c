/*
 * Applies what the poller saw. Without records that is all there is. With them, it adds the waits
 * that were under way at the start, the stacks that a flood left out, the owners, and deadlocks.
 */
#include <stdlib.h>
#include <string.h>

#include "common/proc.h"
#include "locks.h"

static int32_t inner_tid_of(struct thread *thread)
{
	if (!thread->inner_tid)
		thread->inner_tid = read_inner_tid(thread->process->pid, thread->tid);
	return thread->inner_tid;
}

/* A lock's memory has the tid that its owner knows itself by, which in a container is not ours. */
static int32_t owner_of(struct locks *locks, struct thread *waiter, const struct wait *wait,
			const struct sighting *sighting)
{
	int32_t owner = call_owner(&wait->call, &wait->origin, &sighting->memory);
	if (!owner || inner_tid_of(waiter) == waiter->tid)
		return owner;
	TABLE_EACH(thread, thread, &locks->threads)
		if (thread->process == waiter->process && inner_tid_of(thread) == owner)
			return thread->tid;
	return 0;
}

/* A wait with a time limit ends by itself. */
static struct thread *waits_for(struct locks *locks, const struct thread *thread)
{
	return thread->activity == WAITING && thread->wait.settled &&
			       !call_has_timeout(&thread->wait.call)
		       ? table_find(&locks->threads, (uint32_t)thread->wait.owner)
		       : NULL;
}

/* None of the threads ran between two polls, and at both each had what the one before it wants. */
static void mark_cycle(struct locks *locks, struct thread *first, int64_t time_ns)
{
	struct thread *at = waits_for(locks, first);
	for (size_t steps = 0; at && at != first && steps < locks->threads.count; steps++)
		at = waits_for(locks, at);
	if (at != first)
		return;
	do {
		struct wait wait = at->wait;
		wait.flags |= LANETOP_DEADLOCKED;
		waits_revise(locks, at, &wait, time_ns);
		at = waits_for(locks, at);
	} while (at && at != first);
}

static struct origin origin_of(struct locks *locks, const struct thread *thread,
			       const struct sighting *sighting)
{
	struct lanetop_unwind_input input = { .size = sizeof(input),
					      .task = thread->task,
					      .pc = sighting->call.pc,
					      .sp = sighting->call.sp,
					      .memory = sighting->stack,
					      .memory_bytes = sighting->stack_bytes };
	return sighting->stack_bytes ? origin_of_stack(locks, &sighting->call,
						       locks->stacks->unwind(locks->host, &input))
				     : origin_recall(locks, thread, &sighting->call);
}

static void take_wait(struct locks *locks, struct thread *thread, const struct sighting *sighting,
		      struct wait *wait)
{
	struct lanetop_call call = sighting->call;
	if (call.number == LANETOP_CALL_UNKNOWN && wait->call.size)
		call.number = wait->call.number;
	if (wait->flags & LANETOP_BORROWED && (sighting->stack_bytes || !wait->call.size)) {
		wait->origin = origin_of(locks, thread, sighting);
		wait->flags &= sighting->stack_bytes ? ~LANETOP_BORROWED : ~0U;
	}
	wait->call = call;
	origin_keep(locks, thread, wait);
	if (sighting->link) {
		wait->label = files_see(locks, thread, call_descriptor(&call), sighting->link,
					sighting->time_ns);
		wait->flags &= ~LANETOP_LATE_LABEL;
	}
	wait_identify(locks, thread, wait);
}

static bool is_about_current_wait(const struct thread *thread, const struct sighting *sighting)
{
	const struct lanetop_call *call = &thread->wait.call;
	return thread->activity == WAITING && sighting->time_ns >= thread->wait.start_ns &&
	       call->pc == sighting->call.pc && call->sp == sighting->call.sp &&
	       call->arguments[0] == sighting->call.arguments[0];
}

static void apply_wait(struct locks *locks, struct thread *thread, const struct sighting *sighting,
		       int64_t changed_ns)
{
	bool polls = locks->method == BY_POLLING;
	bool goes_on = is_about_current_wait(thread, sighting) &&
		       (!polls || sighting->news != NEWS_WAIT ||
			(sighting->turns && sighting->turns == thread->wait.turns));
	if (!goes_on && (sighting->news != NEWS_WAIT || (!polls && thread->activity != UNSEEN)))
		return;
	/* No record of the thread has come, so it has waited all along. */
	struct wait wait = goes_on ? thread->wait
				   : (struct wait){ polls ? changed_ns : thread->since_ns,
						    .flags = LANETOP_BORROWED };
	if (sighting->news == NEWS_WAIT)
		take_wait(locks, thread, sighting, &wait);
	wait.owner = owner_of(locks, thread, &wait, sighting);
	wait.turns = sighting->turns;
	wait.settled = sighting->news == NEWS_SETTLED;
	if (wait.owner != thread->wait.owner)
		wait.flags &= ~LANETOP_DEADLOCKED;
	if (goes_on)
		waits_revise(locks, thread, &wait, sighting->time_ns);
	else
		waits_begin(locks, thread, &wait);
	if (locks->method == BY_SWITCHES)
		contention_move(locks, thread, &wait, changed_ns);
	if (thread->lock)
		contention_own(locks, thread->lock, wait.owner,
			       locks->method == BY_TRACEPOINTS ? sighting->time_ns : changed_ns);
	if (wait.settled)
		mark_cycle(locks, thread, sighting->time_ns);
}

/* A guess holds if the stack unwinds from there as that of an earlier wait for a lock did, and the
 * thread does not own the lock. */
static bool confirm(struct locks *locks, struct thread *thread, struct sighting *sighting,
		    const struct guess *guess)
{
	uint64_t offset = guess->call.sp - sighting->call.sp;
	if (!guess->seen_ns || offset >= sighting->stack_bytes)
		return false;
	struct lanetop_unwind_input input = { .size = sizeof(input),
					      .task = thread->task,
					      .pc = guess->call.pc,
					      .sp = guess->call.sp,
					      .memory = sighting->stack + offset,
					      .memory_bytes = sighting->stack_bytes - offset,
					      .flags = LANETOP_UNWIND_KNOWN };
	uint32_t stack = locks->stacks->unwind(locks->host, &input);
	const struct origin *origin = stack ? origin_of_futex_stack(locks, stack) : NULL;
	if (!origin || !kind_is_lock(call_kind(&guess->call, origin)) ||
	    call_owner(&guess->call, origin, &guess->memory) == inner_tid_of(thread))
		return false;
	sighting->call = guess->call;
	sighting->memory = guess->memory;
	sighting->stack_bytes -= offset;
	memmove(sighting->stack, sighting->stack + offset, sighting->stack_bytes);
	return true;
}

static enum news judge_waking(struct locks *locks, struct thread *thread, struct sighting *sighting)
{
	for (size_t i = 0; i < MOST_GUESSES; i++)
		if (confirm(locks, thread, sighting, &sighting->guesses[i]))
			return NEWS_WAIT;
	return NEWS_AWAKE;
}

static void apply(struct locks *locks, struct sighting *sighting)
{
	struct thread *thread = table_find(&locks->threads, (uint32_t)sighting->tid);
	if (!thread || !locks->collecting || sighting->time_ns < thread->since_ns)
		return;
	int64_t changed_ns = MAX(sighting->changed_ns, thread->since_ns);
	if (sighting->news == NEWS_WAKING)
		sighting->news = judge_waking(locks, thread, sighting);
	if (sighting->news == NEWS_REFUSED)
		locks->host->note(locks->host, LANETOP_ROLE_WAIT,
				  "Some threads may not be inspected, so their polled waits, "
				  "owners and deadlocks are missing; let lanetop "
				  "launch the program, use sudo, or run `sudo sysctl "
				  "kernel.yama.ptrace_scope=0`.");
	else if (sighting->news != NEWS_AWAKE)
		apply_wait(locks, thread, sighting, changed_ns);
	else if (locks->method == BY_POLLING)
		waits_end(locks, thread, changed_ns);
	if (locks->method == BY_SWITCHES &&
	    (sighting->news == NEWS_AWAKE || !is_about_current_wait(thread, sighting)))
		contention_move(locks, thread, NULL, changed_ns);
}

void sightings_apply(struct locks *locks, int64_t until_ns)
{
	for (;;) {
		if (!locks->sightings && until_ns > locks->taken_ns) {
			locks->sightings = poller_take(locks->poller);
			locks->taken_ns = locks->sightings ? 0 : locks->host->now(locks->host);
		}
		struct sighting *sighting = locks->sightings;
		if (!sighting || sighting->time_ns > until_ns)
			return;
		locks->sightings = sighting->next;
		apply(locks, sighting);
		free(sighting);
	}
}

void sightings_drop(struct locks *locks)
{
	for (struct sighting *next; locks->sightings; locks->sightings = next) {
		next = locks->sightings->next;
		free(locks->sightings);
	}
}
