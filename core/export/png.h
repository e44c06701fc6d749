/* Writes a picture as PNG. */
#pragma once

#include "views/graphics/pixels.h"

int png_write(FILE *out, const struct pixels *pixels, bool is_opaque);
