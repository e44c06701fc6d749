/* Names a lane, and finds its parent and its events. */
#include "tui/lanes/lane.h"

#include "query/tracks.h"

const struct lane *lane_parent(const struct lane *lane)
{
	for (const struct lane *above = lane; above->depth;)
		if ((--above)->depth < lane->depth)
			return above;
	return NULL;
}

const struct track *lane_events(const struct lane *lane)
{
	/* A process with only one thread has that thread's events. */
	if (lane && lane->kind == LANE_PROCESS && lane->members == 1)
		for (const struct lane *last = lane + lane->descendants;
		     lane < last && lane->kind != LANE_THREAD;)
			lane++;
	return lane && (lane->kind >= LANE_THREAD) ? lane->track : NULL;
}

void lane_add_name(const struct lane *lane, struct buffer *out)
{
	if (lane->kind == LANE_CPUS)
		buffer_printf(out, "CPU cores (%zu)", lane->members);
	else if (lane->kind == LANE_LOCKS)
		buffer_printf(out, "Locks (%zu)", lane->members);
	else if (lane->kind == LANE_IDLE_PROCESSES || lane->kind == LANE_IDLE_THREADS)
		buffer_printf(out, "%zu idle %s", lane->members,
			      lane->kind == LANE_IDLE_THREADS ? "threads" : "processes");
	else if (lane->kind == LANE_PLUGIN)
		buffer_printf(out, "%s (%zu)", lane->track->source, lane->members);
	else if (lane->kind == LANE_CHART_ROW)
		buffer_printf(out, "depth %d", lane->chart_row);
	else if (lane->kind == LANE_TRACK && lane->task &&
		 track_has_role(lane->track, LANETOP_ROLE_SAMPLE))
		buffer_printf(out, "%s%sCallstack%s%s", lane->language ? lane->language : "",
			      lane->language ? " " : "",
			      strcmp(lane->track->unit, "ns") == 0 ? "" : " ",
			      strcmp(lane->track->unit, "ns") == 0 ? "" : lane->track->name);
	else if (lane->kind == LANE_TRACK)
		buffer_add_text(out, lane->track->name);
	else
		buffer_printf(out, "%s (%d)", lane->task->def.name, task_number(lane->task));
}

bool lane_matches(const struct lane *lane, const char *typed)
{
	SCOPED(buffer_free) struct buffer name = { 0 };
	if (lane->kind < LANE_TRACK || !track_has_role(lane->track, LANETOP_ROLE_SAMPLE))
		lane_add_name(lane, &name);
	return name.size && strcasestr(name.data, typed);
}
