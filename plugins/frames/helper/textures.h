/* Adds the textures that a draw call samples to a snapshot. */
#ifndef HELPER_TEXTURES_H
#define HELPER_TEXTURES_H

#include "context.h"

/* Also lists the textures in the draw's line. */
void textures_write(struct context *context, GLint program);

#endif
