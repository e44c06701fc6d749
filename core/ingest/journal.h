/*
 * The journal gathers what a run produces into batches, and applies them to the store whenever no
 * reader holds the lock. Its functions take times on CLOCK_MONOTONIC. [collector]
 */
#pragma once

#include "ingest/stack_ids.h"
#include "store/store.h"

struct journal;

/* The store and the paths must outlive the journal. */
int journal_new(struct store *store, const struct symbol_paths *paths, struct journal **out);
void journal_free(struct journal *journal);
/* From now on, `tap` sees every batch before the store does. */
void journal_set_tap(struct journal *journal, void (*tap)(void *user, const struct batch *batch),
		     void *user);
/*
 * Calls `work`. Meanwhile the store is the calling thread's, which applies the batches, and `work`
 * runs on a second thread. This is for a store that has no readers yet.
 */
void journal_run_beside_store(struct journal *journal, void (*work)(void *user), void *user);

/* The origin is the run's time 0. It is FOREVER until it is set, so that every time counts as 0. */
void journal_set_origin(struct journal *journal, int64_t origin_ns);
int64_t journal_origin_ns(const struct journal *journal);
/* Converts a time to nanoseconds since the origin. FOREVER stays FOREVER. */
int64_t journal_time(const struct journal *journal, int64_t time_ns);

/* These parts belong to the journal, and keep their addresses for as long as it lives. */
struct batch *journal_batch(struct journal *journal);
struct stack_ids *journal_stack_ids(struct journal *journal);
struct namer *journal_namer(struct journal *journal);

uint32_t journal_string(struct journal *journal, const char *text);
uint32_t journal_stack(struct journal *journal, const struct stack *stack);
/* Defines a task, or changes it. Unlike elsewhere, the times in `def` count from the origin. */
void journal_task(struct journal *journal, const struct task_def *def);
/* A note that was added before is ignored. */
void journal_note(struct journal *journal, const char *role, const char *text);
void journal_fact(struct journal *journal, const char *key, const char *format, ...) PRINTF_LIKE(3);
/* Adds a gap, and gives it an id if it has none. To change the gap's end, pass it again. */
void journal_gap(struct journal *journal, struct gap *gap);
/* Opens a "not collected" gap, unless `gap` is open already. Source 0 stands for all sources. */
void journal_begin_gap(struct journal *journal, struct gap *gap, uint32_t source, int64_t time_ns);
/* Ends `gap` if it is open. */
void journal_end_gap(struct journal *journal, struct gap *gap, int64_t time_ns);

/*
 * Ends the batch, and declares that the run is complete up to end_ns. With `wait`, it returns only
 * when everything is in the store, including the names of all stack frames.
 */
void journal_flush(struct journal *journal, int64_t end_ns, bool wait);
