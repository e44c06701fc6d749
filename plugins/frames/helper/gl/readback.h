/* Reads buffers and pixels from GL, and leaves its state as it was. */
#pragma once

#include "context.h"
#include "frames/helper/pictures.h"

/*
 * Returns a copy of the bytes, which the caller frees, or NULL. If `buffer` is 0, `offset` is an
 * address in the program.
 */
char *readback_bytes(struct context *context, GLint buffer, uint64_t offset, uint64_t size_bytes);

struct pixel_type {
	GLenum format, type;
	const char *layout;
	size_t size_bytes;
};

/* Chooses the form that keeps the values of an image whose first channel is as described. */
struct pixel_type readback_choose(const struct context *context, GLint number_type, GLint bits,
				  bool is_depth);
/*
 * Adds a picture to the snapshot: of the bound texture's `image`, or of the read framebuffer if
 * that is 0. Returns false if GL refuses.
 */
bool readback_picture(struct context *context, struct picture picture, struct pixel_type type,
		      GLenum image);
