/*
 * Records the commands of one of the program's buffers again, into a buffer of ours: with edited
 * shaders, and for a snapshot with measurements and copies around each draw.
 */
#pragma once

#include "bound.h"
#include "queries.h"

typedef VEC(struct command) command_list;

/*
 * Appends a buffer's commands, with those of its secondary buffers in their places. Returns NULL,
 * or the reason why they cannot be recorded again.
 */
const char *replay_flatten(const struct device *device, VkCommandBuffer handle, command_list *list);
/* Whether a command is a row of a snapshot. */
bool replay_is_draw(struct command command);
/*
 * Without a capture, the timer measures the passes. Without a buffer, the draws are only listed
 * in the capture.
 */
void replay_run(struct device *device, const struct recorder *recorder, struct queries *queries,
		struct timer *timer, const command_list *list);
