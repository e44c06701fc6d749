/*
 * What the readers of traces and profiles fill. A reader describes tasks, lanes and stacks, and
 * adds events in whatever order the file has them. timeline_read then plays them in the order of
 * time.
 */
#pragma once

#include "import/common/limits.h"
#include "import/timeline/lanes.h"
#include "import/timeline/named_stacks.h"
#include "import/timeline/scheduling.h"

struct timeline {
	struct importer *importer;
	struct known_tasks tasks;
	struct trace_lanes lanes;
	struct named_stacks stacks;
	struct trace_scheduling scheduling;
	struct event_queue queue;
	int64_t first_ns, last_ns; /* a reader may widen these */
	uint64_t bad_times;
	const char *refusal; /* a reader may name the kind of file that this has turned out to be */

	/* These are for playing. */
	int64_t shift_ns, end_ns;
	struct event next;
	bool has_next, has_states;
};

/*
 * Calls `read`, plays the events and finishes the importer. `recorder` names the tool. A file
 * without any event is refused, with `when_empty` as the reason.
 */
int timeline_read(struct importer *importer, const char *recorder,
		  void (*read)(struct timeline *timeline), const char *when_empty,
		  struct error *error);

/*
 * The steps of timeline_read, for a reader that plays records of its own between the events. Only a
 * timeline that has events may begin. Their times are moved by `shift_ns`, and the other two times
 * are on the clock that results.
 */
void timeline_open(struct timeline *timeline, struct importer *importer);
void timeline_begin(struct timeline *timeline, int64_t shift_ns, int64_t latest_start_ns);
void timeline_play_until(struct timeline *timeline, int64_t until_ns);
void timeline_end(struct timeline *timeline);
void timeline_close(struct timeline *timeline);

void timeline_add(struct timeline *timeline, const struct event *event);
/* The same, with the event given by its type, its time and further members. */
#define TIMELINE_ADD(timeline, event_type, ...) \
	timeline_add(                           \
		timeline,                       \
		&(struct event){ .type = EVENT_##event_type, .cpu = -1, .time_ns = __VA_ARGS__ })
/* Finds or adds a lane, which is given by its kind and the further members of its name. */
#define TIMELINE_LANE(timeline, track_kind, ...) \
	trace_lanes_find(                        \
		&(timeline)->lanes,              \
		&(struct lane_name){ .kind = LANETOP_TRACK_##track_kind, .name = __VA_ARGS__ })

/* Gives the id of a slice's or an instant's name. */
uint32_t timeline_label(struct timeline *timeline, const char *name);
/* Tells the views that tracks of a role were recorded. For samples, the first event is the default.
 */
void timeline_announce(struct timeline *timeline, uint32_t kind, const char *name, const char *role,
		       const char *unit);

/* Gives the CPU for an event, which is -1 if the number cannot be one. */
static inline int16_t usable_cpu(int64_t cpu)
{
	return (int16_t)(cpu >= 0 && cpu < 4096 ? cpu : -1);
}
