/*
 * Handles a crash: restores the terminal, says whether lanetop or a plugin was at fault, and then
 * ends the process with the same signal.
 */
#pragma once

/* Installs the handler, except for signals that are already ignored or handled. */
void crash_watch(void);
/* Calls `run` with a separate stack for the handler, in case the thread's own stack overflows. */
void *crash_run_thread(void *(*run)(void *), void *argument);
/* Sets a function to call first after a crash, or with NULL none. It must be async-signal-safe. */
void crash_set_undo(void (*undo)(void));
/* Registers the shared object that contains `address` as the named plugin. [one thread] */
void crash_add_plugin(const char *name, const void *address);
