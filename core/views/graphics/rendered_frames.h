/*
 * Reads the frames that a graphics program rendered. A frame belongs to the range in which it
 * begins. [holds the read lock]
 */
#pragma once

#include "views/views.h"

struct rendered_frame {
	const struct track *track;
	uint64_t number;
	int64_t end_ns;
	int64_t ns;  /* -1 if it was not timed */
	int32_t tid; /* the thread that drew it */
	bool is_janky;
	int64_t passes, gpu_ns;
};

typedef VEC(struct rendered_frame) frame_list;

bool track_has_frames(const struct track *track);
bool frame_is_janky(const struct store *store, const struct row *row);

/* Whether the value of a frame's or a pass's row is a duration. */
static inline bool is_duration(double ns)
{
	return ns >= 0 && ns < (double)LATEST_NS;
}

/*
 * Appends a track's frames in time order, if it has any and the query asks for it. Returns false if
 * memory ran out.
 */
bool rendered_frames_add(frame_list *frames, const struct store *store, const struct query *query,
			 const struct track *track);
/* The shortest comes first. */
void rendered_frames_sort(frame_list *frames);
/* If the run has no frames at all, adds a note that says why. */
void rendered_frames_note_absence(const struct store *store, struct table *table);
