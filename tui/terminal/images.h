/* Shows one bitmap over the cells of the screen, with kitty's protocol or with sixels. */
#pragma once

#include "tui/terminal/canvas.h"
#include "tui/terminal/terminal.h"

/* These are in the order of the choices of the setting "pictures". */
enum image_protocol {
	IMAGES_AUTO,
	IMAGES_BLOCKS,
	IMAGES_KITTY,
	IMAGES_SIXEL
};

struct images {
	enum image_protocol chosen, in_use;
	int cell_width, cell_height; /* in dots; a cell of half blocks has 1 by 2 */

	/* A widget sets these while the screen is drawn. */
	bool has_picture;
	struct rect area;
	int width, height;
	struct buffer
		dots; /* RGB, from the top row; empty if the picture is drawn as half blocks */

	uint64_t shown_place, shown_dots; /* hashes of what the terminal shows, or 0 */
};

void images_begin_drawing(struct images *images, const struct terminal *terminal);
/* Call this in place of canvas_end_drawing. */
bool images_end_drawing(struct images *images, struct terminal *terminal);
