/* Shows the bytes of a buffer as the values that a shader's block declares. */
#pragma once

#include "base/frames/spirv.h"
#include "copies.h"

/* Adds them to the snapshot's last draw, once the bytes are there. `variable` is the block's. */
void uniforms_add(struct capture *capture, struct spirv code, struct instruction variable,
		  const char *place, struct buffer_copy content);
