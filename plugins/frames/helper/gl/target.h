/* Adds the picture of a draw's target to a snapshot. */
#pragma once

#include "context.h"

/* Call this after the draw. The picture is of the first colour buffer, or else of the depth. */
void target_write(struct context *context);
