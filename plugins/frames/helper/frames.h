/* Numbers the frames of both APIs, and decides which frames get a snapshot. [any thread] */
#pragma once

#include "parts.h"

/* Whether the frames, passes and draws of this API are reported. */
bool frames_follow(enum api api);
/*
 * Says that the GL driver is Zink, and presents through Vulkan. Each frame would be seen twice, so
 * only Vulkan is followed from now on, unless the user has chosen an API.
 */
void frames_prefer_vulkan(void);

/* Returns the number of a frame that has ended. All surfaces share one sequence, from 1. */
uint64_t frames_count(void);
/* Reports the end of a frame. Send its snapshot first, if it had one. */
void frames_end(uint64_t surface, uint64_t frame, bool had_snapshot);
/*
 * Returns a new snapshot if the coming frame needs one, and otherwise NULL. Unless `between_frames`
 * is true, only a snapshot that was ordered by the frame's number can begin.
 */
struct snapshot *frames_begin_snapshot(bool between_frames);
/* Frees a snapshot whose context or device has gone. Another one may then take the same frame. */
void frames_abandon_snapshot(struct snapshot *snapshot);
