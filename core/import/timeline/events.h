/* The events of a trace. They are added in any order, and come back in the order of their times. */
#pragma once

#include "base/vec.h"

enum event_type {
	/* `subject` is a tid. */
	EVENT_SWITCH,  /* it gets `cpu`, and `other_tid` leaves in `state`; 0 is the idle task */
	EVENT_WAKING,  /* `other_tid` wakes it */
	EVENT_WAKE_UP, /* the same a moment later, which counts only in a trace without the former
			*/
	EVENT_FIRST_WAKE_UP, /* the same for a new thread, which has no EVENT_WAKING */
	EVENT_BIRTH,         /* `other_tid` creates it; `state` is an enum birth */
	EVENT_EXIT,
	EVENT_STATE, /* it enters `state`, on `cpu` */
	/* These have no subject. They last for `length_ns`, and have lost `more` records. */
	EVENT_LOST_EVENTS,
	EVENT_LOST_SAMPLES,
	/* `subject` is a lane. Unless it says otherwise, `name` is a string and `more` the
	 * arguments. */
	EVENT_BEGIN, /* `state` is an enum ui_marker */
	EVENT_END,   /* ends the last BEGIN that has the same `key` */
	EVENT_SPAN,  /* a slice whose `length_ns` is known */
	EVENT_INSTANT,
	EVENT_COUNTER,
	EVENT_SAMPLE, /* `more` samples of the stack `name`, which weigh `value` together */
	EVENT_FRAME   /* the frame number `more` ends, after `length_ns` */
};

enum birth {
	BIRTH_UNKNOWN,
	BIRTH_OF_THREAD,
	BIRTH_OF_PROCESS
};

/* The `state` of a frame about which the trace does not say whether it is janky. */
#define FRAME_NEEDS_JUDGING 1
#define NO_TID (-1)
#define NO_PRIORITY INT16_MIN

/* A trace has millions of these, so the struct must stay small. */
struct event {
	int64_t time_ns;
	union {
		double value;
		int64_t length_ns;
		struct {
			uint32_t key;
			uint32_t serial; /* 1 + the serial number from a slice's name, or 0 */
		};
		struct {
			int32_t other_tid; /* NO_TID if the trace does not say */
			int16_t priority, other_priority;
		};
	};
	uint32_t subject, name, more;
	int16_t cpu; /* -1 if it is not known */
	uint8_t type, state;
};

/* A zeroed queue is empty. */
struct event_queue {
	VEC(struct event_block) blocks;
	VEC(struct event_run) runs;
	uint32_t count;
	bool is_merging;
};

/* Returns false if memory ran out. */
bool event_queue_add(struct event_queue *queue, const struct event *event);
/*
 * Takes the earliest event, or returns false. Events of one time keep their order, except that
 * spans come last, with the longest first. No event may be added afterwards.
 */
bool event_queue_take(struct event_queue *queue, struct event *event);
void event_queue_free(struct event_queue *queue);
