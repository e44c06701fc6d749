/* Adds the textures that a draw call samples to a snapshot. */
#pragma once

#include "context.h"

/* Also lists the textures in the draw's line. */
void textures_write(struct context *context, GLint program);
