/* Emits each thread's waits, on one track for each kind of wait. */
#pragma once

#include "state.h"

/* Works out a wait's kind, object and label from its system call and its call site. */
void wait_identify(struct locks *locks, const struct thread *thread, struct wait *wait);
/* Gives the tid that a thread has in its own PID namespace. */
int32_t thread_inner_tid(struct thread *thread);
/* Gives the thread that must act to end a wait, or 0. */
int32_t wait_owner(struct locks *locks, struct thread *waiter, const struct wait *wait,
		   const struct futex_memory *memory);

/*
 * These three also update the waiters of the locks. The exception is BY_SWITCHES, where the polls
 * do that. waits_revise replaces the current wait with a version about which more is known.
 */
void waits_begin(struct locks *locks, struct thread *thread, const struct wait *wait);
void waits_revise(struct locks *locks, struct thread *thread, const struct wait *wait,
		  int64_t time_ns);
void waits_end(struct locks *locks, struct thread *thread, int64_t time_ns);
/* Replaces the wait that has just begun, from its start. */
void waits_begin_anew(struct locks *locks, struct thread *thread, const struct wait *wait);
/* Ends a wait whose thread has a CPU again, without waiting for the exit from its futex call. */
void waits_end_if_woken(struct locks *locks, struct thread *thread);
/* Emits all the waits and releases that have been held back. */
void waits_flush(struct locks *locks);
/* Ends all waits, because nothing is known about any thread between these two times. */
void waits_forget(struct locks *locks, int64_t from_ns, int64_t until_ns);
/* Call at both ends of a stretch in which the host skips the records of switches. */
void waits_begin_skipping(struct locks *locks, int64_t time_ns);
void waits_end_skipping(struct locks *locks, int64_t time_ns);
