/*
 * Applies what the poller saw. Without records that is all there is. With them, it adds the waits
 * that were under way at the start, the stacks that a flood left out, the owners, and deadlocks.
 */
#include <stdlib.h>
#include <string.h>

#include "common/inspect.h"
#include "locks.h"

static int32_t inner_tid_of(struct thread *thread)
{
	if (!thread->inner_tid)
		thread->inner_tid = read_inner_tid(thread->process->pid, thread->tid);
	return thread->inner_tid;
}

/* A lock's memory has the tid that its owner knows itself by, which in a container is not ours. */
static int32_t owner_of(struct locks *locks, struct thread *waiter, const struct wait *wait,
			const struct observation *observation)
{
	int32_t owner = call_owner(&wait->call, &wait->site, &observation->memory);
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

static struct call_site call_site_of(struct locks *locks, const struct thread *thread,
				     const struct observation *observation)
{
	struct lanetop_unwind_input input = { .size = sizeof(input),
					      .task = thread->task,
					      .pc = observation->call.pc,
					      .sp = observation->call.sp,
					      .memory = observation->stack,
					      .memory_bytes = observation->stack_bytes };
	return observation->stack_bytes
		       ? call_site_of_stack(locks, &observation->call,
					    locks->stacks->unwind(locks->host, &input))
		       : call_site_recall(locks, thread, &observation->call);
}

static void take_wait(struct locks *locks, struct thread *thread,
		      const struct observation *observation, struct wait *wait)
{
	struct lanetop_call call = observation->call;
	if (call.number == LANETOP_CALL_UNKNOWN && wait->call.size)
		call.number = wait->call.number;
	if (wait->flags & LANETOP_BORROWED && (observation->stack_bytes || !wait->call.size)) {
		wait->site = call_site_of(locks, thread, observation);
		wait->flags &= observation->stack_bytes ? ~LANETOP_BORROWED : ~0U;
	}
	wait->call = call;
	call_site_keep(locks, thread, wait);
	if (observation->link) {
		wait->label = fd_names_observe(locks, thread, call_descriptor(&call),
					       observation->link, observation->time_ns);
		wait->flags &= ~LANETOP_LATE_LABEL;
	}
	wait_identify(locks, thread, wait);
}

static bool is_about_current_wait(const struct thread *thread,
				  const struct observation *observation)
{
	const struct lanetop_call *call = &thread->wait.call;
	return thread->activity == WAITING && observation->time_ns >= thread->wait.start_ns &&
	       call->pc == observation->call.pc && call->sp == observation->call.sp &&
	       call->arguments[0] == observation->call.arguments[0];
}

static void apply_wait(struct locks *locks, struct thread *thread,
		       const struct observation *observation, int64_t changed_ns)
{
	bool polls = locks->method == BY_POLLING;
	bool goes_on =
		is_about_current_wait(thread, observation) &&
		(!polls || observation->kind != OBSERVED_WAIT ||
		 (observation->timeslices && observation->timeslices == thread->wait.timeslices));
	if (!goes_on &&
	    (observation->kind != OBSERVED_WAIT || (!polls && thread->activity != UNSEEN)))
		return;
	/* No record of the thread has come, so it has waited all along. */
	struct wait wait = goes_on ? thread->wait
				   : (struct wait){ polls ? changed_ns : thread->since_ns,
						    .flags = LANETOP_BORROWED };
	if (observation->kind == OBSERVED_WAIT)
		take_wait(locks, thread, observation, &wait);
	wait.owner = owner_of(locks, thread, &wait, observation);
	wait.timeslices = observation->timeslices;
	wait.settled = observation->kind == OBSERVED_SETTLED;
	if (wait.owner != thread->wait.owner)
		wait.flags &= ~LANETOP_DEADLOCKED;
	if (goes_on)
		waits_revise(locks, thread, &wait, observation->time_ns);
	else
		waits_begin(locks, thread, &wait);
	if (locks->method == BY_SWITCHES)
		contention_move(locks, thread, &wait, changed_ns);
	if (thread->lock)
		contention_own(locks, thread->lock, wait.owner,
			       locks->method == BY_TRACEPOINTS ? observation->time_ns : changed_ns);
	if (wait.settled)
		mark_cycle(locks, thread, observation->time_ns);
}

/* A guess holds if the stack unwinds from there as that of an earlier wait for a lock did, and the
 * thread does not own the lock. */
static bool confirm(struct locks *locks, struct thread *thread, struct observation *observation,
		    const struct guess *guess)
{
	uint64_t offset = guess->call.sp - observation->call.sp;
	if (!guess->seen_ns || offset >= observation->stack_bytes)
		return false;
	struct lanetop_unwind_input input = { .size = sizeof(input),
					      .task = thread->task,
					      .pc = guess->call.pc,
					      .sp = guess->call.sp,
					      .memory = observation->stack + offset,
					      .memory_bytes = observation->stack_bytes - offset,
					      .flags = LANETOP_UNWIND_KNOWN };
	uint32_t stack = locks->stacks->unwind(locks->host, &input);
	const struct call_site *site = stack ? call_site_of_futex_stack(locks, stack) : NULL;
	if (!site || !kind_is_lock(call_kind(&guess->call, site)) ||
	    call_owner(&guess->call, site, &guess->memory) == inner_tid_of(thread))
		return false;
	observation->call = guess->call;
	observation->memory = guess->memory;
	observation->stack_bytes -= offset;
	memmove(observation->stack, observation->stack + offset, observation->stack_bytes);
	return true;
}

static enum observation_kind judge_waking(struct locks *locks, struct thread *thread,
					  struct observation *observation)
{
	for (size_t i = 0; i < MOST_GUESSES; i++)
		if (confirm(locks, thread, observation, &observation->guesses[i]))
			return OBSERVED_WAIT;
	return OBSERVED_AWAKE;
}

static void apply(struct locks *locks, struct observation *observation)
{
	struct thread *thread = table_find(&locks->threads, (uint32_t)observation->tid);
	if (!thread || !locks->collecting || observation->time_ns < thread->since_ns)
		return;
	int64_t changed_ns = MAX(observation->changed_ns, thread->since_ns);
	if (observation->kind == OBSERVED_WAKING)
		observation->kind = judge_waking(locks, thread, observation);
	if (observation->kind == OBSERVED_REFUSED)
		locks->host->note(locks->host, LANETOP_ROLE_WAIT,
				  "Some threads may not be inspected, so their polled waits, "
				  "owners and deadlocks are missing; let lanetop "
				  "launch the program, use sudo, or run `sudo sysctl "
				  "kernel.yama.ptrace_scope=0`.");
	else if (observation->kind != OBSERVED_AWAKE)
		apply_wait(locks, thread, observation, changed_ns);
	else if (locks->method == BY_POLLING)
		waits_end(locks, thread, changed_ns);
	if (locks->method == BY_SWITCHES &&
	    (observation->kind == OBSERVED_AWAKE || !is_about_current_wait(thread, observation)))
		contention_move(locks, thread, NULL, changed_ns);
}

void observations_apply(struct locks *locks, int64_t until_ns)
{
	for (;;) {
		if (!locks->observations && until_ns > locks->taken_ns) {
			locks->observations = wait_poller_take(locks->poller);
			locks->taken_ns = locks->observations ? 0 : locks->host->now(locks->host);
		}
		struct observation *observation = locks->observations;
		if (!observation || observation->time_ns > until_ns)
			return;
		locks->observations = observation->next;
		apply(locks, observation);
		free(observation);
	}
}

void observations_drop(struct locks *locks)
{
	for (struct observation *next; locks->observations; locks->observations = next) {
		next = locks->observations->next;
		free(locks->observations);
	}
}
