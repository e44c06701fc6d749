/* Answers simple questions about tracks, for views, exports and lanes. [holds the read lock] */
#pragma once

#include "base/units.h"
#include "query/query.h"

const char *state_name(enum state state);

bool any_track_has_role(const struct store *store, const char *role);
/* The first track for which `matches` is true, or NULL. */
const struct track *track_find(const struct store *store,
			       bool (*matches)(const struct track *track));
/* The first track that has this role and belongs to no task, or NULL. */
const struct track *track_of_run(const struct store *store, const char *role);

/* Whether the core knows the track's role, and so shows the track in a special view or lane. */
bool track_is_known(const struct track *track);
/*
 * Whether the track is never shown by itself: it only serves to work out other figures, or only
 * says that a plugin ran.
 */
bool track_is_bookkeeping(const struct track *track);
/* Whether it is a counter that the query asks for, and that is shown by itself. */
bool query_has_counter(const struct query *query, const struct track *track);
/* A NULL event stands for any event that the user chose to sample. */
bool track_samples_event(const struct track *track, const char *event);
bool track_has_markers(const struct track *track);
bool store_has_markers(const struct store *store);

/* Whether the track's time in this state is an estimate. NULL is allowed, and gives false. */
static inline bool track_estimates(const struct track *track, enum state state)
{
	return track && track->def.estimated >> state & 1;
}

/*
 * The slice or step in force at a time. Its `row` is NULL if there is none, or if the track is
 * NULL.
 */
struct cursor track_step_at(const struct track *track, int64_t time_ns);

/* Like track_step_at, but a track that has ended or paused gives its last step. It may give NULL.
 */
const struct row *track_last_known(const struct track *track, int64_t time_ns);

/* The unit of the track's rows. The rows of a running total are rates. */
struct label track_unit(const struct track *track);
/* The tid of a thread, or the pid of a process. */
static inline int32_t task_number(const struct task *task)
{
	return task_is_thread(task) ? task->def.tid : task->def.pid;
}

/* The task's definition after so many execs, from 0 to task->former.count. */
static inline const struct task_def *task_def_after(const struct task *task, size_t execs)
{
	return execs < task->former.count ? &task->former.items[execs] : &task->def;
}

/* Returns 0 if the frequency is not known. */
int64_t cpu_frequency_khz(const struct store *store, int cpu, int64_t time_ns);
/* The last thread that had this tid at or before a time, even if it has ended; or NULL. */
const struct task *thread_last_with(const struct store *store, int32_t tid, int64_t time_ns);

/* How often a track's slices or points came in a range, and how long the slices lasted. */
struct track_activity {
	int64_t count, busy_ns, mean_ns, max_ns;
	double per_second;
};

struct track_activity track_activity(const struct store *store, const struct query *query,
				     const struct track *track);
