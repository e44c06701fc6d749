/*
 * Everything that is known about a run, on one time axis. Other folders read the structs and
 * change them only through store_apply. Where threads share a store, readers hold the read
 * lock for as long as they keep pointers into it.
 */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include <pthread.h>

#include "base/map.h"
#include "store/pages.h"
#include "store/series.h"
#include "symbols/frame_kind.h"

/* The core's own tracks and facts. */
#define SOURCE_CORE "lanetop"
#define ROLE_OWN_CPU "lanetop.cpu"
#define FACT_START "start_monotonic_ns"
#define FACT_CPUS "cpus"
#define FACT_TARGET "target"
#define FACT_SCOPE "scope" /* missing if the target is chosen processes */
#define FACT_DATE "date"
#define FACT_HOST "host"
#define FACT_RECORDER "recorder" /* missing if it was lanetop */
#define FACT_EXIT_STATUS "exit_status"

struct track {
	struct track_def def;
	const char *source, *name, *role, *unit;
	struct task *task;
	struct series series;
};

struct task {
	struct task_def def;
	struct task *process; /* itself, for a process */
	struct task *earlier; /* the one that had the same tid before */
	VEC(struct track *) tracks;
	VEC(struct task_def) former; /* what it was before each exec, oldest first */
};

struct string {
	char *text;
	char *readable;             /* demangled, if it is a function's name and that differs */
	uint32_t module;            /* the last module in which a location had this name, or 0 */
	struct frame_traits traits; /* what a location with this name is in that module */
};

struct location {
	uint64_t offset;
	uint32_t module;
	uint32_t name;
	struct frame_traits
		traits; /* set when the location is defined, and again when it is named */
};

struct node {
	uint32_t parent;
	uint32_t location;
	bool whole; /* it leads to a root, and not to "[truncated]" or a missing node */
};

struct store_options {
	size_t limit_bytes;
	bool keep_all; /* past the limit, use a temporary file and do not forget the oldest time */
	bool demangle;
	bool without_rows; /* they are only counted */
};

struct store {
	pthread_rwlock_t lock;
	struct pool pool;
	bool demangle, without_rows, is_from_file, is_borrowing;
	int64_t samples_added, lost_added; /* since the start, evicted or not */
	int64_t begin_ns, end_ns;          /* earlier time has been evicted */
	uint64_t version;                  /* rises with every batch */
	size_t outside_bytes; /* the collector's tables, which count towards the limit */
	bool incomplete;      /* memory ran out, and something is missing */

	struct pages strings, modules, locations, nodes;
	VEC(struct epoch) epochs;
	VEC(struct task *) tasks; /* in order of appearance, as are the tracks */
	VEC(struct track *) tracks;
	VEC(struct track *) cpu_tracks; /* the counters among them that belong to a CPU */
	struct map tasks_by_id, tasks_by_tid, tracks_by_id;
	VEC(struct gap) gaps;
	VEC(struct note) notes;
	VEC(struct fact) facts;
	VEC(char *) remarks; /* notes on the file that it was read from */
};

int store_new(const struct store_options *options, struct store **out);
/* An empty one that has another's strings and stacks, and lasts only while that is not changed. */
int store_new_borrowing(const struct store *lender, struct store **out);
void store_free(struct store *store);

/* Adds a batch and keeps to the limit. What refers to nothing is skipped. [holds the write lock] */
void store_apply(struct store *store, const struct batch *batch);
/* For a reader, once all is applied: a note for every view; and that only a part was loaded. */
void store_add_note(struct store *store, const char *format, ...) PRINTF_LIKE(2);
void store_confine(struct store *store, int64_t from_ns, int64_t to_ns);
size_t store_bytes(const struct store *store);

void store_lock_read(struct store *store);
void store_lock_write(struct store *store);
bool store_try_lock_write(struct store *store);
void store_unlock(struct store *store);

/* A definition that is missing reads as "", or as zeroes. */
const char *store_string(const struct store *store, uint32_t id);
const char *store_function_name(const struct store *store, uint32_t id);
struct module_def store_module(const struct store *store, uint32_t id);
const char *store_module_path(const struct store *store, uint32_t id);
struct location store_location(const struct store *store, uint32_t id);
struct node store_node(const struct store *store, uint32_t id);
const char *store_fact(const struct store *store, const char *key);
int64_t store_fact_number(const struct store *store, const char *key);

/* The thread that had this tid at that time, or NULL. */
const struct task *store_thread_at(const struct store *store, int32_t tid, int64_t time_ns);
const struct track *task_track(const struct task *task, const char *role);
bool track_has_role(const struct track *track, const char *role);
bool gap_covers(const struct gap *gap, const struct track *track);

/* Whether the target is a whole machine or cgroup. */
static inline bool store_is_wide(const struct store *store)
{
	return *store_fact(store, FACT_SCOPE) != '\0';
}

static inline bool task_is_thread(const struct task *task)
{
	return task->def.tid != 0;
}

static inline bool track_is_counter(const struct track *track)
{
	return track->def.kind == LANETOP_TRACK_LEVEL || track->def.kind == LANETOP_TRACK_TOTAL;
}

/* For evict.c. */
void store_free_track(struct store *store, struct track *track);
void store_free_task(struct store *store, struct task *task);

#endif
