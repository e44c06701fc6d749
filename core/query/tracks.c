#include "query/tracks.h"

#include <lanetop/counts.h>

#include "base/text.h"
#include "query/losses.h"

const char *state_name(enum state state)
{
	static const char *const names[STATE_COUNT] = { "active",   "running", "runnable",
							"sleeping", "blocked", "unknown" };
	return names[state];
}

bool any_track_has_role(const struct store *store, const char *role)
{
	VEC_EACH(track, &store->tracks)
		if (track_has_role(*track, role))
			return true;
	return false;
}

const struct track *track_find(const struct store *store,
			       bool (*matches)(const struct track *track))
{
	VEC_EACH(track, &store->tracks)
		if (matches(*track))
			return *track;
	return NULL;
}

const struct track *track_of_run(const struct store *store, const char *role)
{
	VEC_EACH(track, &store->tracks)
		if (!(*track)->task && track_has_role(*track, role))
			return *track;
	return NULL;
}

bool track_is_known(const struct track *track)
{
	if (track_is_bookkeeping(track) || track_samples_event(track, NULL))
		return true;
	return track->def.kind == LANETOP_TRACK_SLICES &&
	       (track_has_role(track, LANETOP_ROLE_STATE) ||
		track_has_role(track, LANETOP_ROLE_CPU) ||
		track_has_role(track, LANETOP_ROLE_WAIT) ||
		track_has_role(track, LANETOP_ROLE_LOCK));
}

bool track_is_bookkeeping(const struct track *track)
{
	static const char *const roles[] = { LANETOP_ROLE_SNAPSHOT,   LANETOP_ROLE_SWITCHING,
					     LANETOP_ROLE_CPU_OTHERS, LANETOP_ROLE_WAKE_UPS,
					     LANETOP_ROLE_FAULTS,     ROLE_PROCESS,
					     ROLE_PROCESS_POLLS,      LANETOP_ROLE_SKIPPED_SWITCHES,
					     ROLE_LOST_TIME,          LANETOP_ROLE_DESCRIPTOR,
					     LANETOP_ROLE_REPLACEMENT };
	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if (track_has_role(track, roles[i]))
			return true;
	return text_starts_with(track->role, LANETOP_ROLE_COUNT ".") ||
	       (!track->task && (track_has_role(track, LANETOP_ROLE_MARKER) ||
				 track_has_role(track, LANETOP_ROLE_FRAME) ||
				 track_has_role(track, LANETOP_ROLE_SYSCALL))) ||
	       (track_has_role(track, LANETOP_ROLE_COUNT) && (track->task || track->def.cpu >= 0));
}

bool query_has_counter(const struct query *query, const struct track *track)
{
	return track_is_counter(track) && !track_is_bookkeeping(track) &&
	       query_has_track(query, track);
}

bool track_samples_event(const struct track *track, const char *event)
{
	if (track->def.kind != LANETOP_TRACK_SAMPLES || (event && strcmp(track->name, event) != 0))
		return false;
	return track_has_role(track, LANETOP_ROLE_SAMPLE) ||
	       (event && track_has_role(track, LANETOP_ROLE_FAULTS));
}

bool track_has_markers(const struct track *track)
{
	return track->task && track->def.kind >= LANETOP_TRACK_SLICES &&
	       track_has_role(track, LANETOP_ROLE_MARKER);
}

bool store_has_markers(const struct store *store)
{
	return track_find(store, track_has_markers) != NULL;
}

struct cursor track_step_at(const struct track *track, int64_t time_ns)
{
	struct cursor at = track ? series_at(&track->series, time_ns) : (struct cursor){ 0 };
	return at.row && at.row->state != STATE_NONE ? at : (struct cursor){ 0 };
}

const struct row *track_last_known(const struct track *track, int64_t time_ns)
{
	struct cursor at = track ? series_at(&track->series, time_ns) : (struct cursor){ 0 };
	if (at.row && at.row->state == STATE_NONE)
		cursor_previous(&at);
	return at.row;
}

struct label track_unit(const struct track *track)
{
	return label_printf("%.40s%s", track->unit,
			    track->def.kind == LANETOP_TRACK_TOTAL ? "/s" : "");
}

int64_t cpu_frequency_khz(const struct store *store, int cpu, int64_t time_ns)
{
	VEC_EACH(track, &store->cpu_tracks) {
		if ((*track)->def.cpu != cpu || !track_has_role(*track, LANETOP_ROLE_FREQUENCY))
			continue;
		const struct row *row = series_at(&(*track)->series, time_ns).row;
		if (row && row->value > 0 && row->value < 0x1p62)
			return (int64_t)(row->value / 1000);
	}
	return 0;
}

const struct task *thread_last_with(const struct store *store, int32_t tid, int64_t time_ns)
{
	const struct task *task = tid > 0 ? map_pointer(&store->tasks_by_tid, (uint64_t)tid) : NULL;
	while (task && task->def.start_ns > time_ns && task->earlier)
		task = task->earlier;
	return task;
}

struct track_activity track_activity(const struct store *store, const struct query *query,
				     const struct track *track)
{
	struct track_activity activity = { 0 };
	int64_t length_ns = 0;
	EACH_IN_RANGE(at, track, query) {
		if (at.row->state == STATE_NONE)
			continue;
		int64_t ns = track->series.steps ? query_step_ns(query, &at) : 0;
		bool begins = !(at.row->flags & ROW_RESUMED) || !activity.count;
		length_ns = ns + (begins ? 0 : length_ns);
		activity.count += begins;
		activity.busy_ns += ns;
		activity.max_ns = MAX(activity.max_ns, length_ns);
	}
	int64_t collected_ns = query_collected_ns(store, query, NULL);
	activity.per_second =
		collected_ns ? (double)activity.count * (double)SECOND / (double)collected_ns : NAN;
	activity.mean_ns = activity.busy_ns / MAX(activity.count, 1);
	return activity;
}
