/* A question about a range of a run. Panes, printed views and exports all ask these. */
#ifndef QUERY_QUERY_H
#define QUERY_QUERY_H

#include <stdatomic.h>

#include "base/cpus.h"
#include "base/error.h"
#include "query/table.h"
#include "store/store.h"

/* Lists are text as the user typed it, and NULL if there is no such filter. */
struct filter {
	const char *pids, *tids, *comms;
	const char *dsos, *symbols;
	const char *focus;   /* functions that must all be on the stack */
	const char *objects; /* of waits, by name or address */
	const char *marker;  /* only the time inside the slices of this name */
	int64_t running;     /* only the samples taken while this many threads ran; 0 for all */
	const cpu_set_t *cpus;
	double percent_limit;
	const uint32_t *tasks; /* ids of threads and processes, one of which must match */
	size_t task_count;
};

enum sort_key {
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_LINE,
	KEY_COUNT
};

struct sort_keys {
	enum sort_key keys[KEY_COUNT];
	size_t count; /* 0 stands for dso and symbol */
};

struct query {
	int64_t from_ns, to_ns; /* clipped to what the store holds */
	struct filter filter;
	struct sort_keys sort;
	bool children;
	bool bottom_up; /* a tree starts from the leaves */
	bool no_inline;
	bool per_thread, per_cpu; /* rows of counts */
	bool without_start_up;    /* leaves out the C library's frames at the root */
	const char *function;     /* for the views of one function */
	struct sources *sources;  /* optional */
	const char *event;        /* NULL for the first that was sampled; or one of those below */
	int64_t light_pct, heavy_pct; /* the classes of load */
	int64_t snapshot;             /* its frame; 0 goes by the range */
	size_t limit;                 /* rows; 0 for all */
	const atomic_bool *cancel;
};

#define EVENT_OFF_CPU "off-cpu" /* the stacks of waits */
#define EVENT_BOTH "both"       /* those and the clock's samples */

#define FILTER_TASKS 1U
#define FILTER_CODE 2U
#define FILTER_CPUS 4U
#define FILTER_PERCENT 8U
#define FILTER_OBJECTS 16U
#define FILTER_RUNNING 32U
#define FILTER_SAMPLES (FILTER_TASKS | FILTER_CODE | FILTER_CPUS | FILTER_PERCENT | FILTER_RUNNING)

struct view {
	const char *name;
	const char *description;
	unsigned filters;  /* those that it can apply */
	const char *roles; /* of the tracks whose notes and losses concern it; NULL for all */
	int (*run)(const struct store *store, const struct query *query, struct table *table);
};

extern const struct view view_summary, view_hotspots, view_threads, view_cpus, view_slices,
	view_counters, view_tracks, view_stacks, view_facts, view_tree, view_calls, view_source,
	view_findings, view_locks, view_holders, view_waits, view_deadlocks, view_concurrency,
	view_load, view_states, view_processes, view_stat, view_metrics, view_events, view_series,
	view_markers, view_frames, view_slow_frames, view_passes, view_draws, view_shaders,
	view_textures, view_arrays;

/* How often a track's events came in a range, and how long its slices were there. */
struct tempo {
	int64_t count, busy_ns, mean_ns, max_ns;
	double per_second;
};
struct tempo track_tempo(const struct store *store, const struct track *track, int64_t from_ns,
			 int64_t to_ns);

/* For the screen alone. */
extern const struct view view_parties;
/* Ends with NULL. */
extern const struct view *const views[];

int view_find(const char *name, const struct view **out, struct error *error);
int sort_keys_parse(const char *text, struct sort_keys *sort, struct error *error);
const char *sort_key_name(enum sort_key key);
bool sort_keys_have(const struct sort_keys *sort, enum sort_key key);
bool sort_keys_have_task(const struct sort_keys *sort);

/*
 * Fills a zeroed table, which the caller frees even after a failure. -ECANCELED if it was
 * cancelled. [holds the read lock]
 */
int query_run(const struct store *store, const struct view *view, const struct query *query,
	      struct table *table);
struct query query_clip(const struct store *store, const struct query *query);

/* With only the filters on tasks, and no limit. */
struct query query_of_threads(const struct query *query);
/* Whether it asks for the stacks of waits; and the same query without those. */
bool query_is_off_cpu(const struct query *query);
struct query query_on_cpu(const struct query *query);

static inline bool query_is_cancelled(const struct query *query)
{
	return query->cancel && *query->cancel;
}

/* filter.c */
bool filter_has_tasks(const struct filter *filter);
/* Whether the task passes the filter, and lived in the range. */
bool query_has_task(const struct query *query, const struct task *task);
/* A track with no task passes only if no task is asked for. */
bool query_has_track(const struct query *query, const struct track *track);
bool filter_has_comm(const struct filter *filter, const char *comm);
bool filter_has_cpu(const struct filter *filter, int cpu);
bool filter_has_code(const struct filter *filter, const char *dso_path, const char *symbol);

/* notes.c */
struct losses {
	int64_t count[GAP_KIND_COUNT];
	int64_t ns[GAP_KIND_COUNT];
	bool any[GAP_KIND_COUNT];
	bool split; /* the range cuts through a loss, so it has been shared out by time */
};

/* The gaps in a range that concern tracks of these roles. */
struct losses query_losses(const struct store *store, const struct query *query, const char *roles);
/* How much of a range was collected for tracks of these roles. */
int64_t query_collected_ns(const struct store *store, int64_t from_ns, int64_t to_ns,
			   const char *roles);
/* Whether events of thread states were lost. Notes it if no plugin followed them at all. */
bool states_were_lost(const struct store *store, const struct query *query, struct table *table);
void query_add_notes(const struct store *store, const struct view *view, const struct query *query,
		     struct table *table);

/* What several views share. */
const char *state_name(enum state state);
/* Whether a view of its own describes the track. */
bool track_is_known(const struct track *track);
/* Whether it serves only the stat view or those of a snapshot, or says that a plugin ran. */
bool track_is_bookkeeping(const struct track *track);
bool any_track_has_role(const struct store *store, const char *role);
bool store_has_markers(const struct store *store);
#define MOST_SAMPLED 8
/* Fills in the names of up to that many events, and returns how many. */
size_t sampled_events(const struct store *store, const char **events);
/* The unit of its rows, which for a running total are rates. */
struct label track_unit(const struct track *track);
/* Of a CPU at a time, or 0 if it is not known. */
int64_t cpu_frequency_khz(const struct store *store, int cpu, int64_t time_ns);
/* Appends pid, tid and comm, which are unknown for NULL. */
void query_put_task(struct table *table, const struct task *task);
#define TASK_COLUMNS                                                \
	{ "pid", COLUMN_INTEGER, 0 }, { "tid", COLUMN_INTEGER, 0 }, \
	{                                                           \
		"comm", COLUMN_TEXT, 0                              \
	}

#endif
