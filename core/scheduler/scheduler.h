/*
 * The scheduler runs the plugins of one run on a collector thread, which fills a store. Call these
 * functions from one other thread, and never while holding the store's lock.
 */
#pragma once

#include "scheduler/options.h"
#include "scheduler/registry.h"
#include "store/store.h"
#include "target/target.h"

struct scheduler;

/* The target, the store and the plugins must outlive the scheduler. */
int scheduler_new(const struct scheduler_options *options, struct target *target,
		  struct store *store, struct scheduler **out, struct error *error);
void scheduler_free(struct scheduler *scheduler);

/*
 * Turns a loaded plugin on, or gives it other options. This works before the start and
 * during the run. `values` has a checked text for each of the plugin's options. A failure is also
 * added to the store as a note.
 */
int scheduler_enable(struct scheduler *scheduler, const struct plugin *plugin,
		     const char *const *values, struct error *error);
void scheduler_disable(struct scheduler *scheduler, const struct plugin *plugin);
bool scheduler_is_enabled(struct scheduler *scheduler, const struct plugin *plugin);
void scheduler_note(struct scheduler *scheduler, const char *text);

/* Lets a launched command call exec, and starts the collector. This moment is the run's time 0. */
int scheduler_start(struct scheduler *scheduler, struct error *error);
/* Pauses collection if it is running, and otherwise resumes it. */
void scheduler_toggle(struct scheduler *scheduler);
/* Brings the store up to this moment, including the names of stack frames. */
void scheduler_sync(struct scheduler *scheduler);
/* Asks the plugins for a snapshot of a rendered frame. Returns false unless we are collecting. */
bool scheduler_ask_snapshot(struct scheduler *scheduler);
/* Call with true before lanetop stops itself, and with false when it has been continued. */
void scheduler_suspend(struct scheduler *scheduler, bool is_suspended);
/* Passes a signal to a launched command. */
void scheduler_signal(struct scheduler *scheduler, int signal);
/* Sends a signal to one of the target's processes. Returns -ESRCH if that one has ended. */
int scheduler_signal_process(struct scheduler *scheduler, const struct task_def *process,
			     int signal);
/* Ends the run, and ends a launched command that is still running. The store is then complete. */
void scheduler_finish(struct scheduler *scheduler);

/* The remaining functions never wait. */
enum run_state scheduler_state(const struct scheduler *scheduler);
/* Returns the run's time 0, on CLOCK_MONOTONIC. */
int64_t scheduler_start_ns(const struct scheduler *scheduler);
/* Returns a descriptor that becomes readable when the run has finished. */
int scheduler_finished_fd(const struct scheduler *scheduler);
/* After the run: the command's exit status, or -1 if we launched none or ended it ourselves. */
int scheduler_exit_status(const struct scheduler *scheduler);
