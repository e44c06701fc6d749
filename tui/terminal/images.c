#include "tui/terminal/images.h"

#include <curses.h>
#include <sixel.h>
#include <sys/ioctl.h>
#include <zlib.h>

#include "base/frames/base64.h"
#include "base/system.h"

/* A sixel picture must not spill over its area, so an unknown cell is assumed to be small. */
#define SMALL_CELL_WIDTH 6
#define SMALL_CELL_HEIGHT 12
#define LARGEST_CELL 64
#define KITTY_CHUNK_BYTES 3072 /* The protocol allows 4096 digits of base64. */
#define KITTY_DELETE "\033_Ga=d,d=I,i=1,q=2\033\\"

static enum image_protocol detect(const struct terminal *terminal)
{
	const char *type = getenv("TERM");
	bool is_kitty = type && (strstr(type, "kitty") || strstr(type, "ghostty"));
	return is_kitty ? IMAGES_KITTY : terminal->has_sixel ? IMAGES_SIXEL : IMAGES_BLOCKS;
}

void images_begin_drawing(struct images *images, const struct terminal *terminal)
{
	struct winsize size = { 0 };
	images->in_use = images->chosen ? images->chosen : detect(terminal);
	images->has_picture = false;
	buffer_truncate(&images->dots, 0);
	images->cell_width = 1;
	images->cell_height = 2;
	if (images->in_use == IMAGES_BLOCKS)
		return;
	bool is_known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col &&
			size.ws_row && size.ws_xpixel >= size.ws_col &&
			size.ws_ypixel >= size.ws_row;
	images->cell_width =
		is_known ? MIN(size.ws_xpixel / size.ws_col, LARGEST_CELL) : SMALL_CELL_WIDTH;
	images->cell_height =
		is_known ? MIN(size.ws_ypixel / size.ws_row, LARGEST_CELL) : SMALL_CELL_HEIGHT;
}

static void encode_for_kitty(const struct images *images, struct buffer *out)
{
	uLongf size_bytes = compressBound(images->dots.size);
	SCOPED_FREE Bytef *packed = array_new(size_bytes, 1);
	if (!packed || compress2(packed, &size_bytes, (const Bytef *)images->dots.data,
				 images->dots.size, Z_BEST_SPEED) != Z_OK)
		return;
	for (size_t at = 0; at < size_bytes; at += KITTY_CHUNK_BYTES) {
		buffer_add_text(out, "\033_G");
		if (!at)
			buffer_printf(out, "a=T,i=1,f=24,o=z,s=%d,v=%d,c=%d,r=%d,C=1,",
				      images->width, images->height, images->area.width,
				      images->area.height);
		buffer_printf(out, "q=2,m=%d;", at + KITTY_CHUNK_BYTES < size_bytes);
		base64_encode(out, packed + at, MIN(size_bytes - at, KITTY_CHUNK_BYTES));
		buffer_add_text(out, "\033\\");
	}
}

static int take_sixels(char *data, int size_bytes, void *out)
{
	buffer_add(out, data, (size_t)size_bytes);
	return size_bytes;
}

static void encode_as_sixels(const struct images *images, struct buffer *out)
{
	unsigned char *dots = (unsigned char *)images->dots.data;
	sixel_output_t *output = NULL;
	sixel_dither_t *palette = NULL;
	if (SIXEL_SUCCEEDED(sixel_output_new(&output, take_sixels, out, NULL)) &&
	    SIXEL_SUCCEEDED(sixel_dither_new(&palette, SIXEL_PALETTE_MAX, NULL)) &&
	    SIXEL_SUCCEEDED(sixel_dither_initialize(palette, dots, images->width, images->height,
						    SIXEL_PIXELFORMAT_RGB888, SIXEL_LARGE_AUTO,
						    SIXEL_REP_AUTO, SIXEL_QUALITY_FULL))) {
		sixel_dither_set_diffusion_type(palette, SIXEL_DIFFUSE_NONE);
		sixel_encode(dots, images->width, images->height, 3, palette, output);
	}
	sixel_dither_unref(palette);
	sixel_output_unref(output);
}

/* Curses does not know about the bitmap. Its cells are blank, so curses leaves them alone. */
bool images_end_drawing(struct images *images, struct terminal *terminal)
{
	SCOPED(buffer_free) struct buffer out = { 0 };
	bool has_dots = images->dots.size && !images->dots.failed;
	uint64_t place = has_dots ? hash_bytes(0, &images->area, sizeof(images->area)) : 0;
	uint64_t dots = has_dots ? hash_bytes(place, images->dots.data, images->dots.size) : 0;
	if (images->in_use == IMAGES_SIXEL && images->shown_place && place != images->shown_place)
		canvas_redraw_all();
	bool must_send = dots != images->shown_dots || is_cleared(curscr);
	bool has_changed = canvas_end_drawing();
	if (must_send && images->shown_dots && images->in_use == IMAGES_KITTY)
		buffer_add_text(&out, KITTY_DELETE);
	if (must_send && has_dots) {
		buffer_printf(&out, "\0337\033[%d;%dH", images->area.y + 1, images->area.x + 1);
		(images->in_use == IMAGES_KITTY ? encode_for_kitty : encode_as_sixels)(images,
										       &out);
		buffer_add_text(&out, "\0338");
	}
	if (out.size && !out.failed)
		file_write_all(STDOUT_FILENO, out.data, out.size);
	images->shown_place = place;
	images->shown_dots = dots;
	bool asks = images->has_picture && !images->chosen && images->in_use == IMAGES_BLOCKS &&
		    terminal_ask_features(terminal);
	terminal_follow_mouse(terminal, images->has_picture);
	return has_changed || out.size || asks;
}
