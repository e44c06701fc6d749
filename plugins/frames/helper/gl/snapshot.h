/* Records the draw calls of one frame, together with the data that they use. */
#pragma once

#include "geometry.h"
#include "variants.h"

/* The context takes the snapshot over. Nothing happens if it is NULL. */
void snapshot_begin(struct context *context, struct snapshot *snapshot);
/* Returns false if the draw is left out. Otherwise call snapshot_after_draw after the real draw. */
bool snapshot_before_draw(struct context *context, const struct draw *draw,
			  struct swapped_program swapped);
void snapshot_after_draw(struct context *context, struct swapped_program swapped);
/* Sends the snapshot to the plugin, and frees it. */
void snapshot_finish(struct context *context, uint64_t frame);
