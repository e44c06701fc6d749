#include "export/png.h"

#include <png.h>

#include "base/error.h"
#include "base/vec.h"

int png_write(FILE *out, const struct pixels *pixels, bool is_opaque)
{
	png_image image = { .version = PNG_IMAGE_VERSION,
			    .width = (png_uint_32)pixels->width,
			    .height = (png_uint_32)pixels->height,
			    .format = PNG_FORMAT_RGBA };
	SCOPED_FREE uint8_t *colours = array_new((size_t)image.width * image.height, 4);
	if (!colours)
		return -ENOMEM;
	uint8_t *to = colours;
	for (int row = 0; row < pixels->height; row++)
		for (int x = 0; x < pixels->width; x++, to += 4) {
			pixels_colour(pixels, x,
				      pixels->is_top_first ? row : pixels->height - 1 - row, to);
			to[3] = is_opaque ? UINT8_MAX : to[3];
		}
	return png_image_write_to_stdio(&image, out, false, colours, 0, NULL) ? 0 : error_code();
}
