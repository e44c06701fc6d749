/*
 * The runtimes of all processes. The collector adds and removes them, and other threads may observe
 * their threads at the same time. [collector, unless a comment says otherwise]
 */
#pragma once

#include "runtimes/runtime.h"

struct runtimes;
/* A process's runtime, with its lock and the state of the attempts to open it. */
struct runtime_entry;

/* If the file is a runtime, returns its type and adds the symbols that this type wants. */
const struct runtime_type *runtime_type_of(const struct image *image, struct symbols *symbols);

/* The functions must outlive the result. Returns NULL if memory ran out. */
struct runtimes *runtimes_new(struct managed_functions *functions);
/* Every entry must have been removed. */
void runtimes_free(struct runtimes *runtimes);
/* Has a function called, or none, after each attempt to open a runtime. */
void runtimes_watch(struct runtimes *runtimes, void (*on_open)(void *user), void *user);
/* Returns NULL if memory ran out. */
struct runtime_entry *runtimes_add(struct runtimes *runtimes, const struct runtime_type *type,
				   int32_t pid);
/* Accepts NULL. */
void runtimes_remove(struct runtime_entry *entry);

/*
 * Opens the runtime unless it is open, and notes that it is in use. Returns NULL on success, and
 * otherwise a sentence that says why its frames are missing.
 */
const char *runtime_use(struct runtime_entry *entry, struct runtime_symbols symbols);
/* Only the type, and what `open` has set, may be read from the result. */
const struct runtime *runtime_of_entry(const struct runtime_entry *entry);
/* The runtime must be open, and its type must have a step. */
int runtime_take_step(struct runtime_entry *entry, struct runtime_step *step);

/* Two samples in the collector can belong to one pause if they are this close. Its helpers may run
 * in between. */
#define RUNTIME_PAUSE_GAP_NS (100 * MS)
/* Takes each stack, to estimate pauses. `weight_ns` is 0 unless it is a sample of CPU time. */
void runtime_note_stack(struct runtime_entry *entry, int32_t tid, bool is_collecting,
			int64_t time_ns, int64_t weight_ns);
/* Gives each pause that is known to have ended before `until_ns`, and then forgets it. */
void runtime_take_pauses(struct runtime_entry *entry, int64_t until_ns,
			 void (*visit)(void *user, const struct pause *pause), void *user);

/* The most that any runtime needs which has been used since a time. */
enum prompt_need runtimes_need(const struct runtimes *runtimes, int64_t since_ns);
bool runtimes_any_open(const struct runtimes *runtimes);
/* Whether a process has a runtime that is open. [any thread] */
bool runtimes_has(struct runtimes *runtimes, int32_t pid);
/*
 * Observes a thread as it is now. Returns memory from malloc(), or NULL if the process has no
 * runtime that needs this. [any thread]
 */
struct observation *runtimes_observe(struct runtimes *runtimes, int32_t pid,
				     const struct thread_copy *thread);
/* Copies an observation into memory from malloc(). Gives NULL if memory ran out. [any thread] */
struct observation *observation_copy(const struct observation *observation);
