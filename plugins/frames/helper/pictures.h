/* Adds the pixels of a texture, or of a draw's target, to a snapshot. */
#pragma once

#include "parts.h"

#define LAYOUT_BYTES "r8n,g8n,b8n,a8n"

struct picture {
	bool is_target;
	uint64_t name; /* of the texture or the framebuffer */
	size_t draw;
	uint32_t level, width, height;
	const char *layout; /* the channels of a pixel, as docs/format.md describes */
	size_t pixel_bytes;
	bool is_top_first;
};

static inline size_t picture_bytes(const struct picture *picture)
{
	return (size_t)picture->width * picture->height * picture->pixel_bytes;
}

/* Whether it is worth reading the pixels. If not, they count as omitted. */
bool pictures_may_fit(struct snapshot *snapshot, const struct picture *picture);
void pictures_write(struct snapshot *snapshot, const struct picture *picture, const void *pixels);
