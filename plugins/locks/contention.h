/*
 * Emits a track for each lock that has waiters. The track shows how many threads wait, which thread
 * was seen to own the lock, and which thread released it. The views blame all the waiting between
 * two releases on the thread that makes the second release.
 */
#pragma once

#include "objects.h"

/*
 * Counts the thread as a waiter of this wait's lock. With NULL, or any other wait, it counts for
 * none.
 */
void contention_move(struct locks *locks, struct thread *thread, const struct wait *wait,
		     int64_t time_ns);
/* Notes the owner that a poll saw. */
void contention_own(struct locks *locks, struct object *lock, int32_t owner, int64_t time_ns);
/* Notes that thread `by` has woken a thread that waits for a lock. */
void contention_release(struct locks *locks, const struct thread *woken, const struct thread *by,
			int64_t time_ns);
/* Gives the stack of such a wake-up. Pass 0 if the wake-up has turned out not to be a release. */
void contention_note_wake(struct locks *locks, struct object *lock, const struct thread *by,
			  uint32_t stack, int64_t time_ns);
/* Emits the release that has been held back, if there is one. */
void contention_flush(struct locks *locks, struct object *lock);
/* Takes the holder that a runtime has named, when the thread has begun to wait for its lock. */
void contention_note_runtime_wait(struct locks *locks, const struct thread *thread,
				  const struct wait *wait);
