/*
 * Holds back SIGTSTP until the collector is ready for it. A plugin may have stopped a thread of the
 * target for a moment, and that thread would stay stopped for as long as lanetop does.
 */
#pragma once

/*
 * Blocks the signal in the calling thread, which must be the only one that has it unblocked.
 * Returns a descriptor that is readable while the signal is held back, or -1.
 */
int stop_signal_hold(void);
/* Lets the signal take its course, and returns when lanetop has been continued. [any thread] */
void stop_signal_deliver(void);
/* Undoes stop_signal_hold, on the same thread, unless *fd is -1. */
void stop_signal_release(int *fd);
