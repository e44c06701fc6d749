/* Measures the GPU time of each render pass. */
#pragma once

#include "context.h"

/* Begins a pass. Call this for a draw that is outside any pass. */
void passes_on_draw(struct context *context);
/* Whether the pass that is being timed draws to this framebuffer. */
bool passes_is_on(struct context *context, GLuint framebuffer);
void passes_end(struct context *context);
void passes_on_flush(struct context *context);
/*
 * Assigns the passes since the last swap to a frame, and sends the passes that the GPU has
 * finished.
 */
void passes_on_swap(struct context *context, uint64_t surface, uint64_t frame);
