/* Writes a picture as PNG. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* The pixels are RGBA and start with the bottom row, as in OpenGL. */
int png_write(FILE *out, const void *pixels, uint32_t width, uint32_t height);
