/* A question about a range of a run. The panes, the printed views and the exports all ask these. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "query/filter.h"

enum sort_key {
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_LINE,
	KEY_KIND,
	KEY_OBJECT,
	KEY_SITE,
	KEY_COUNT
};

/* Each view uses the keys that it knows, and ignores the others. */
#define KEYS_OF_TASKS (1U << KEY_COMM | 1U << KEY_PID | 1U << KEY_TID)
#define KEYS_OF_CODE (KEYS_OF_TASKS | 1U << KEY_DSO | 1U << KEY_SYMBOL | 1U << KEY_LINE)
#define KEYS_OF_WAITS (KEYS_OF_TASKS | 1U << KEY_KIND | 1U << KEY_OBJECT | 1U << KEY_SITE)

struct sort_keys {
	enum sort_key keys[KEY_COUNT];
	size_t count; /* 0 means the view's default. */
};

/* These stand in for the name of a sampled event. */
#define EVENT_OFF_CPU "off-cpu" /* the stacks of waits */
#define EVENT_BOTH "both"       /* the stacks of waits, and the samples of the clock */

struct time_span {
	int64_t from_ns, to_ns;
};

/* They are in time order, and do not overlap. */
struct time_spans {
	const struct time_span *items;
	size_t count;
};

/* The kinds of timed things that the latency views are about. A probe's calls are markers. */
enum instance_kind {
	INSTANCES_MARKERS,
	INSTANCES_SYSCALLS,
	INSTANCES_WAITS,
	INSTANCES_FRAMES,
	INSTANCES_ALL
};

struct instance_choice {
	enum instance_kind kind;
	const char *name; /* NULL for all names */
};

struct query {
	int64_t from_ns, to_ns; /* A view gets this range clipped to what the store holds. */
	struct filter filter;
	struct sort_keys sort;
	bool children;  /* Callers are listed too, and rows are ranked by their total. */
	bool bottom_up; /* A tree starts from the leaves. */
	bool no_inline;
	bool runtime_frames; /* Stacks keep the frames of an interpreter or a virtual machine. */
	bool idle_last;      /* Waits for work come after all other waits. */
	bool per_thread, per_cpu;  /* how counts of events are split into rows */
	bool without_start_up;     /* Stacks lose the C library's frames at their root. */
	const char *function;      /* for the views that are about one function */
	struct instance_choice of; /* for the latency views */
	struct sources *sources;   /* optional: finds source lines and inlined functions */
	/* set by query_do: collects what `sources` has not loaded yet */
	struct source_misses *misses;
	bool may_repeat;   /* set by query_do: after a miss, the query will be run again */
	const char *event; /* NULL means the first event that was sampled. */
	int64_t light_pct, heavy_pct; /* the limits between light, medium and heavy load */
	int64_t snapshot;   /* the number of the snapshot's frame; 0 chooses one by the range */
	int64_t history_ns; /* how far back the history of a process goes; 0 for the range */
	size_t limit;       /* the most rows; 0 for all */
	int64_t page_ns;    /* set by query_run_paged: where the page starts, or 0 for the first */
	size_t page_rows;   /* set by query_run_paged; 0 if all rows are wanted at once */
	const atomic_bool *cancel; /* optional: another thread sets it to stop the query */
};

int sort_keys_parse(const char *text, struct sort_keys *sort, struct error *error);

/* Returns the keys that are in a set, in their order. */
struct sort_keys sort_keys_among(const struct sort_keys *sort, unsigned set);
bool sort_keys_have(const struct sort_keys *sort, enum sort_key key);
bool sort_keys_have_task(const struct sort_keys *sort);

const char *instance_kind_name(enum instance_kind kind);
/* Reads "KIND", "KIND:NAME", or else the name of a marker. The name points into the text. */
struct instance_choice instance_choice_parse(const char *text);

/* Each of these returns a changed copy of a query. */
struct query query_clip(const struct store *store, const struct query *query);
/* The copy has only the filters on threads and processes, and no limit. */
struct query query_of_threads(const struct query *query);
/* The copy does not ask for the stacks of waits. */
struct query query_on_cpu(const struct query *query);

/* Whether the query asks for the stacks of waits. */
bool query_is_off_cpu(const struct query *query);
/* Whether the task passes the filter, and existed at some time in the range. */
bool query_has_task(const struct query *query, const struct task *task);
/* A track that belongs to no task passes only if the filter asks for no tasks. */
bool query_has_track(const struct query *query, const struct track *track);

/*
 * Whether this run of the query has missed debug information, so that query_do will throw its
 * answer away and run it again. Costly work may then be skipped.
 */
bool query_will_repeat(const struct query *query);

static inline bool query_is_cancelled(const struct query *query)
{
	return query->cancel && *query->cancel;
}

/* How much of the step at a cursor lies inside the range. */
static inline int64_t query_step_ns(const struct query *query, const struct cursor *at)
{
	int64_t end_ns = cursor_end_ns(at);
	return MIN(end_ns, query->to_ns) - MAX(at->row->time_ns, query->from_ns);
}

static inline struct totals query_totals(const struct query *query, const struct track *track)
{
	return track ? series_totals(&track->series, query->from_ns, query->to_ns)
		     : (struct totals){ 0 };
}

/* Moves a cursor over a track's rows in the range, from the step that is in force at its start. */
#define EACH_IN_RANGE(at, track, query)                                                    \
	for (struct cursor at = series_from(&(track)->series, (query)->from_ns);           \
	     (at).row && (at).row->time_ns < (query)->to_ns && !query_is_cancelled(query); \
	     cursor_next(&(at)))

/* `thread` is a pointer to a pointer, as with VEC_EACH. */
#define EACH_CHOSEN_THREAD(thread, store, query)         \
	VEC_EACH(thread, &(store)->tasks)                \
		if (store_prefetch_tasks(store, thread), \
		    task_is_thread(*(thread)) && query_has_task(query, *(thread)))
