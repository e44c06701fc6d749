/* The frames of a graphics program. A frame is in the range in which it begins. [holds the read
 * lock] */
#ifndef VIEWS_GRAPHICS_RENDERED_FRAMES_H
#define VIEWS_GRAPHICS_RENDERED_FRAMES_H

#include "query/query.h"

struct shown_frame {
	const struct track *track;
	uint64_t number;
	int64_t end_ns;
	int64_t ns; /* -1 if it has no duration */
	int32_t tid;
	bool is_janky;
	int64_t passes, gpu_ns;
};

typedef VEC(struct shown_frame) frame_list;

bool track_has_frames(const struct track *track);
bool frame_is_janky(const struct store *store, const struct row *row);
/* Appends a surface's frames, in time order. False if memory ran out. */
bool pacing_gather(const struct store *store, const struct query *query, const struct track *track,
		   frame_list *frames);
/* jank.c: words what the janky frames have in common, and gives their share of the range. */
double jank_find(const struct store *store, const struct query *query, struct buffer *text);

#endif
