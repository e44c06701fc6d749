/*
 * A store holds everything that is known about a run, on one time axis. Other folders may read its
 * structs. Once a store is loaded or shared, they change it only through apply.h and evict.h.
 *
 * If several threads share a store, a reader holds the read lock for as long as it keeps pointers
 * into the store. Nobody may do file I/O while holding the lock.
 */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "store/pages.h"
#include "store/series.h"
#include "symbols/frame_kind.h"

/* The source, the role and the keys of facts that the core itself writes. */
#define SOURCE_CORE "lanetop"
#define ROLE_OWN_CPU "lanetop.cpu"
/* The estimated share of its time that the target lost to collection, in %. */
#define ROLE_LOST_TIME "lanetop.overhead"
/* The stretches in which events were skipped; query/skips.h explains them. */
#define ROLE_SKIPPED "lanetop.skipped"
/*
 * Slices of a process, which begin whenever one of their arguments changes. The user and the
 * command line are strings, and are left out if they are not known.
 */
#define ROLE_PROCESS "process"
#define KEY_PARENT "parent"
#define KEY_NICE "nice"
#define KEY_USER "user"
#define KEY_COMMAND "command"
/*
 * Polls of a process. A slice's value is the CPU time since the process began. If a thread was seen
 * to be held up, the slice has that thread's state, and its system call as the label.
 */
#define ROLE_PROCESS_POLLS "process.polls"
#define LABEL_STOPPED "stopped" /* This label says that a signal has stopped the process. */
#define FACT_UPTIME "uptime_ns" /* at the start of the run */
#define FACT_START "start_monotonic_ns"
#define FACT_CPUS "cpus"
#define FACT_TARGET "target"
#define FACT_SCOPE "scope" /* absent if the target is a set of chosen processes */
#define FACT_DATE "date"
#define FACT_HOST "host"
#define FACT_RECORDER "recorder" /* absent if lanetop made the recording */
/* This one is present if the samples have no times, and all lie at the start. */
#define FACT_UNTIMED "untimed"
#define FACT_LANGUAGE "language" /* present if that language's frames get a lane of their own */
#define FACT_EXIT_STATUS "exit_status"

struct track {
	struct track_def def;
	const char *source, *name, *role, *unit;
	struct task *task;
	struct series series;
};

struct task {
	struct task_def def;
	struct task *process; /* for a process, this is the task itself */
	struct task *earlier; /* the previous thread that had the same tid */
	VEC(struct track *) tracks;
	VEC(struct task_def) former; /* the task's definition before each exec, oldest first */
};

struct string {
	char *text;
	/* The demangled name of a function, or NULL if that is the same. */
	char *readable;
	uint32_t module;            /* the last module in which a location had this name, or 0 */
	struct frame_traits traits; /* what a location with this name is in that module */
};

struct location {
	uint64_t offset;
	uint32_t module;
	uint32_t name;
	/* set when the location is defined, and again when it is named */
	struct frame_traits traits;
};

struct node {
	uint32_t parent;
	uint32_t location;
	bool whole; /* the stack is complete: no caller is "[truncated]" or a missing node */
};

struct store_options {
	size_t limit_bytes;
	bool keep_all; /* past the limit, spill to a temporary file and evict nothing */
	bool demangle;
	bool without_rows; /* count the rows, but do not keep them */
};

struct store {
	pthread_rwlock_t lock;
	struct pool pool;
	bool demangle, without_rows, is_from_file, is_borrowing;
	int64_t samples_added, lost_added; /* since the start, including evicted time */
	int64_t begin_ns, end_ns;          /* any time before begin_ns has been evicted */
	uint64_t version;                  /* rises with every batch */
	/* The size of the collector's tables, which count towards the limit. */
	size_t outside_bytes;
	bool has_managed_code;
	bool incomplete; /* memory ran out, and something is missing */

	struct pages strings, modules, locations, nodes;
	VEC(struct epoch) epochs;
	VEC(struct task *) tasks; /* tasks and tracks are in the order of their definitions */
	VEC(struct track *) tracks;
	VEC(struct track *) cpu_tracks; /* the counter tracks that belong to a CPU */
	struct map tasks_by_id, tasks_by_tid, tracks_by_id;
	VEC(struct gap) gaps;
	VEC(struct note) notes;
	VEC(struct fact) facts;
	VEC(char *) remarks; /* notes about the file that the store was read from */
};

int store_new(const struct store_options *options, struct store **out);
/*
 * Creates an empty store that shares the lender's strings and stacks. The new store is valid only
 * for as long as the lender does not change.
 */
int store_new_borrowing(const struct store *lender, struct store **out);
void store_free(struct store *store);

/* For code that has loaded a file: adds a note that every view shows. */
void store_add_note(struct store *store, const char *format, ...) PRINTF_LIKE(2);
size_t store_bytes(const struct store *store);

void store_lock_read(struct store *store);
void store_lock_write(struct store *store);
bool store_try_lock_write(struct store *store);
void store_unlock(struct store *store);

/* In these functions, an id that has no definition gives "" or a zeroed struct. */
const char *store_string(const struct store *store, uint32_t id);
const char *store_function_name(const struct store *store, uint32_t id);
struct module_def store_module(const struct store *store, uint32_t id);
const char *store_module_path(const struct store *store, uint32_t id);
const char *store_fact(const struct store *store, const char *key);
int64_t store_fact_number(const struct store *store, const char *key);

static inline struct location store_location(const struct store *store, uint32_t id)
{
	const struct location *location = pages_find(&store->locations, id);
	return location ? *location : (struct location){ 0 };
}

static inline struct node store_node(const struct store *store, uint32_t id)
{
	const struct node *node = pages_find(&store->nodes, id);
	return node ? *node : (struct node){ 0 };
}

/*
 * A loop over thousands of idle threads would spend its time on cache misses. For the later entries
 * of `tasks`, this fetches in three steps the task, its list of tracks, and the first of those.
 */
static inline void store_prefetch_tasks(const struct store *store, struct task *const *at)
{
	if (VEC_LAST(&store->tasks) - at < 12)
		return;
	prefetch(at[12], sizeof(struct task));
	prefetch(at[8]->tracks.items, 1);
	if (at[4]->tracks.count)
		prefetch(at[4]->tracks.items[0], sizeof(struct track));
}

/* Returns the thread that had this tid at that time, or NULL. */
const struct task *store_thread_at(const struct store *store, int32_t tid, int64_t time_ns);
/* Returns the task's first track with this role, or NULL. */
const struct track *task_track(const struct task *task, const char *role);
bool track_has_role(const struct track *track, const char *role);
bool gap_covers(const struct gap *gap, const struct track *track);

/* Whether the target is a whole machine or cgroup. */
static inline bool store_is_wide(const struct store *store)
{
	return *store_fact(store, FACT_SCOPE) != '\0';
}

static inline bool store_has_times(const struct store *store)
{
	return !*store_fact(store, FACT_UNTIMED);
}

static inline bool task_is_thread(const struct task *task)
{
	return task->def.tid != 0;
}

static inline bool track_is_counter(const struct track *track)
{
	return track->def.kind == LANETOP_TRACK_LEVEL || track->def.kind == LANETOP_TRACK_TOTAL;
}

/* These do not remove the track or task from the store's list. The caller must do that. */
void store_free_track(struct store *store, struct track *track);
void store_free_task(struct store *store, struct task *task);
