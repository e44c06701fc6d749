/*
 * One run: the target, the plugins, and the collector thread that feeds a store from them.
 * Call these from one other thread, and never while holding the store's lock.
 */
#ifndef SCHEDULER_SCHEDULER_H
#define SCHEDULER_SCHEDULER_H

#include "scheduler/options.h"
#include "scheduler/registry.h"
#include "store/store.h"
#include "target/target.h"

struct scheduler;

/* The target, the store and the plugins must outlive it. */
int scheduler_new(const struct scheduler_options *options, struct target *target,
		  struct store *store, struct scheduler **out, struct error *error);
void scheduler_free(struct scheduler *scheduler);

/*
 * Turns a loaded plugin on, or on again with other options; before the start or during the run.
 * `values` has a checked text for each of its options. A failure becomes a note as well.
 */
int scheduler_enable(struct scheduler *scheduler, const struct plugin *plugin,
		     const char *const *values, struct error *error);
void scheduler_disable(struct scheduler *scheduler, const struct plugin *plugin);
bool scheduler_is_enabled(struct scheduler *scheduler, const struct plugin *plugin);
void scheduler_note(struct scheduler *scheduler, const char *text);

/* Releases a held command, and starts the collector. Time 0 is now. */
int scheduler_start(struct scheduler *scheduler, struct error *error);
/* Pauses collection, or resumes it. */
void scheduler_toggle(struct scheduler *scheduler);
/* Brings the store up to this moment, names included. */
void scheduler_sync(struct scheduler *scheduler);
/* False unless it is collecting. */
bool scheduler_ask_snapshot(struct scheduler *scheduler);
/* Passes a signal to a launched command. */
void scheduler_signal(struct scheduler *scheduler, int signal);
/* Ends the run, and a launched command that still runs. The store is then complete. */
void scheduler_finish(struct scheduler *scheduler);

/* These do not wait. */
enum run_state scheduler_state(const struct scheduler *scheduler);
/* Time 0, on CLOCK_MONOTONIC. */
int64_t scheduler_start_ns(const struct scheduler *scheduler);
/* Readable once the run has finished. */
int scheduler_finished_fd(const struct scheduler *scheduler);
/* Once finished: the command's own status, or -1 if none was launched or we ended it. */
int scheduler_exit_status(const struct scheduler *scheduler);

#endif
