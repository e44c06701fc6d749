/* Decodes the pictures in a snapshot: its textures, and the target after each draw. */
#pragma once

#include "views/graphics/snapshot.h"

#define MOST_CHANNELS 5

struct channel {
	char name;   /* r, g, b, a, d for depth, or x for padding */
	char letter; /* n and s are fractions without and with a sign; u and i integers; f a float
		      */
	unsigned first_bit, bits;
};

/* A zeroed one is empty. Rows are numbered as the picture's own API does. */
struct pixels {
	int width, height;
	bool is_top_first;
	size_t pixel_bytes, channel_count;
	struct channel channels[MOST_CHANNELS];
	struct buffer bytes;
};

/* These return the index of a part, or the number of parts if there is no such picture. */
size_t picture_after_draw(const struct snapshot *snapshot, int64_t draw);
/* Finds the texture as this draw saw it. If it was not used by then, finds it as first used. */
size_t picture_of_texture(const struct snapshot *snapshot, int64_t texture, int64_t level,
			  int64_t draw);

/* Returns false, and leaves the pixels empty, if the part is missing or damaged. */
bool pixels_read(const struct snapshot *snapshot, size_t index, struct pixels *pixels);
/* Is quicker, if `pixels` holds the previous picture of the same target. */
bool pixels_read_next(const struct snapshot *snapshot, size_t index, struct pixels *pixels);
void pixels_free(struct pixels *pixels);

/* Gives a pixel's red, green, blue and alpha. Depth is grey, and other values are clamped. */
void pixels_colour(const struct pixels *pixels, int x, int y, uint8_t colour[4]);
/* Appends the name and the stored value of each channel. */
void pixels_describe(const struct pixels *pixels, int x, int y, struct buffer *out);

/* Reads a number of up to 64 bits. */
double channel_value(struct channel channel, const void *bytes);
