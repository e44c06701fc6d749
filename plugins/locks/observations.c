/* Turns the wait poller's observations into waits, owners and deadlocks. */
#include "observations.h"

#include "call_sites.h"
#include "contention.h"
#include "fd_names.h"
#include "wait_poller.h"
#include "waits.h"

/* Returns the thread that this thread is stuck behind. A wait with a timeout ends by itself. */
static struct thread *waits_for(struct locks *locks, const struct thread *thread)
{
	const struct wait *wait = &thread->wait;
	bool is_stuck =
		thread->activity == WAITING && wait->is_settled && !call_has_timeout(&wait->call);
	return is_stuck ? task_table_thread(&locks->table, wait->owner) : NULL;
}

/*
 * Marks a cycle of threads as deadlocked. The evidence is that none of the threads ran between two
 * polls, and that at both polls each thread owned what the previous one was waiting for.
 */
static void mark_deadlock(struct locks *locks, struct thread *first, int64_t time_ns)
{
	struct thread *at = waits_for(locks, first);
	for (size_t steps = 0; at && at != first && steps < locks->table.threads.count; steps++)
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

/* Unwinds the observed stack as if the thread were in `call`, whose sp must lie within the copy. */
static uint32_t unwind(struct locks *locks, const struct thread *thread,
		       const struct observation *observation, const struct lanetop_call *call,
		       uint32_t flags)
{
	uint64_t offset = call->sp - observation->call.sp;
	struct lanetop_unwind_input input = { sizeof(input),  thread->task.id,
					      call->pc,       call->sp,
					      .flags = flags, .observation = observation->runtime };
	input.memory = observation->stack + offset;
	input.memory_bytes = observation->stack_bytes - offset;
	return locks->stacks->unwind(locks->host, &input);
}

static void fill_in_wait(struct locks *locks, struct thread *thread,
			 const struct observation *observation, struct wait *wait)
{
	struct lanetop_call call = observation->call;
	if (call.number == LANETOP_CALL_UNKNOWN && wait->call.size)
		call.number = wait->call.number;
	/* The record of a wait may have come before its runtime could be read. */
	bool may_lack_lock = observation->runtime && wait->kind == CONDVAR;
	if ((wait->flags & LANETOP_BORROWED || may_lack_lock) && observation->stack_bytes) {
		uint32_t stack = unwind(locks, thread, observation, &observation->call, 0);
		wait->site = call_site_of_stack(locks, &observation->call, stack);
		wait->flags &= ~LANETOP_BORROWED;
	} else if (wait->flags & LANETOP_BORROWED && !wait->call.size) {
		wait->site = call_site_recall(locks, thread, &observation->call);
	}
	wait->call = call;
	call_site_remember(locks, thread, wait);
	if (observation->link) {
		wait->label = fd_names_observe(locks, thread, call_descriptor(&call),
					       observation->link, observation->time_ns);
		wait->flags &= ~LANETOP_LATE_LABEL;
	}
	wait_identify(locks, thread, wait);
}

static bool is_same_call(const struct thread *thread, const struct observation *observation)
{
	const struct lanetop_call *call = &thread->wait.call;
	return call->pc == observation->call.pc && call->sp == observation->call.sp &&
	       call_first_argument(call) == call_first_argument(&observation->call);
}

/* Whether the thread is in a wait whose end the records may have skipped. */
static bool has_only_polls(const struct locks *locks, const struct thread *thread)
{
	return thread->activity == WAITING && (locks->is_skipping || thread->is_unconfirmed);
}

static bool is_about_current_wait(const struct thread *thread,
				  const struct observation *observation)
{
	return thread->activity == WAITING && observation->time_ns >= thread->wait.start_ns &&
	       is_same_call(thread, observation);
}

/* The wait ended between two polls, and no record has told when. */
static void end_unseen(struct locks *locks, struct thread *thread, int64_t changed_ns)
{
	waits_end(locks, thread, changed_ns);
	thread->since_ns = changed_ns;
	thread->activity = locks->is_skipping ? AWAKE : UNSEEN;
}

/* Returns a wait that has no details yet, for one whose start no record has shown. */
static struct wait wait_seen_late(const struct locks *locks, const struct thread *thread,
				  const struct observation *observation, int64_t changed_ns)
{
	struct wait wait = { changed_ns, .flags = LANETOP_BORROWED };
	if (locks->method == BY_POLLING)
		return wait;
	/* Any record since the last skipped stretch would have shown the start. */
	int64_t unseen_until_ns = locks->is_skipping ? INT64_MAX : locks->sampled_since_ns;
	int64_t still_ns = observation->still_ns ? observation->still_ns : INT64_MAX;
	wait.start_ns = MAX(thread->since_ns, MIN(still_ns, unseen_until_ns));
	wait.continues = wait.start_ns == thread->cut_ns && is_same_call(thread, observation);
	return wait;
}

static void apply_wait(struct locks *locks, struct thread *thread,
		       const struct observation *observation, int64_t changed_ns)
{
	bool polls = locks->method == BY_POLLING || locks->is_skipping;
	bool continues =
		is_about_current_wait(thread, observation) &&
		(!(polls || thread->is_unconfirmed) || observation->kind != OBSERVED_WAIT ||
		 (observation->timeslices && observation->timeslices == thread->wait.timeslices));
	if (!continues && observation->kind == OBSERVED_WAIT && has_only_polls(locks, thread))
		end_unseen(locks, thread, changed_ns);
	if (!continues &&
	    (observation->kind != OBSERVED_WAIT || (!polls && thread->activity != UNSEEN) ||
	     (locks->is_skipping && !observation->still_ns)))
		return;
	struct wait wait =
		continues ? thread->wait : wait_seen_late(locks, thread, observation, changed_ns);
	if (observation->kind == OBSERVED_WAIT)
		fill_in_wait(locks, thread, observation, &wait);
	wait.owner = wait_owner(locks, thread, &wait, &observation->memory);
	wait.timeslices = observation->timeslices;
	wait.is_settled = observation->kind == OBSERVED_SETTLED &&
			  !call_waits_for_runtime_lock(&wait.call, &wait.site);
	if (wait.owner != thread->wait.owner)
		wait.flags &= ~LANETOP_DEADLOCKED;
	if (continues)
		waits_revise(locks, thread, &wait, observation->time_ns);
	else
		waits_begin(locks, thread, &wait);
	/* A runtime names the holder of its lock only when a wait begins. */
	if (call_waits_for_runtime_lock(&wait.call, &wait.site))
		return;
	if (locks->method == BY_SWITCHES)
		contention_move(locks, thread, &wait, changed_ns);
	if (thread->lock)
		contention_own(locks, thread->lock, wait.owner,
			       locks->method == BY_TRACEPOINTS ? observation->time_ns : changed_ns);
	if (wait.is_settled)
		mark_deadlock(locks, thread, observation->time_ns);
}

/*
 * A guess is confirmed if unwinding from it gives the stack of an earlier wait for a lock, and the
 * thread does not own that lock. The observation is then rewritten as that wait.
 */
static bool confirm_guess(struct locks *locks, struct thread *thread,
			  struct observation *observation, const struct guess *guess)
{
	uint64_t offset = guess->call.sp - observation->call.sp;
	if (!guess->seen_ns || offset >= observation->stack_bytes)
		return false;
	uint32_t stack = unwind(locks, thread, observation, &guess->call, LANETOP_UNWIND_KNOWN);
	const struct call_site *site = stack ? call_site_of_futex_stack(locks, stack) : NULL;
	if (!site || !kind_is_lock(call_kind(&guess->call, site)) ||
	    call_owner(&guess->call, site, &guess->memory) == thread_inner_tid(thread))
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
		if (confirm_guess(locks, thread, observation, &observation->guesses[i]))
			return OBSERVED_WAIT;
	return OBSERVED_AWAKE;
}

static void apply(struct locks *locks, struct observation *observation)
{
	struct thread *thread = task_table_thread(&locks->table, observation->tid);
	if (!thread || !locks->is_collecting || observation->time_ns < thread->since_ns)
		return;
	int64_t changed_ns = MAX(observation->changed_ns, thread->since_ns);
	if (observation->kind == OBSERVED_WAKING)
		observation->kind = judge_waking(locks, thread, observation);
	if (observation->kind == OBSERVED_REFUSED)
		host_note(locks->host, LANETOP_ROLE_WAIT,
			  "Some threads may not be inspected, so their polled waits, owners and "
			  "deadlocks are missing; let lanetop launch the program, use sudo, or run "
			  "`sudo sysctl kernel.yama.ptrace_scope=0`. Another user's threads need "
			  "CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH.");
	else if (observation->kind != OBSERVED_AWAKE)
		apply_wait(locks, thread, observation, changed_ns);
	else if (locks->method == BY_POLLING)
		waits_end(locks, thread, changed_ns);
	else if (has_only_polls(locks, thread))
		end_unseen(locks, thread, changed_ns);
	if (locks->method == BY_SWITCHES && !thread->is_counted_by_records &&
	    (observation->kind == OBSERVED_AWAKE || !is_about_current_wait(thread, observation)))
		contention_move(locks, thread, NULL, changed_ns);
}

void observations_apply(struct locks *locks, int64_t until_ns)
{
	struct observation *next;
	while (until_ns > locks->quiet_until_ns &&
	       (next = wait_poller_next(locks->poller, until_ns, &locks->quiet_until_ns))) {
		apply(locks, next);
		observation_free(next);
	}
}

void observations_restart(struct locks *locks, int64_t from_ns, int64_t until_ns)
{
	waits_forget(locks, from_ns, until_ns);
	wait_poller_run(locks->poller, locks->is_collecting);
}
