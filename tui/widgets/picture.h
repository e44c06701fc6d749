/* Shows a texture in the terminal, with a cursor on one pixel. */
#ifndef TUI_WIDGETS_PICTURE_H
#define TUI_WIDGETS_PICTURE_H

#include "tui/actions.h"
#include "tui/terminal/canvas.h"

/* A zeroed one is closed. */
struct picture {
	struct buffer pixels; /* RGBA, from the bottom row up */
	int width, height;
	int x, y;
	int zoom;    /* doublings, from the size that fits */
	double step; /* pixels to a dot, as last drawn */
};

void picture_draw(struct picture *picture, struct canvas *canvas, struct rect area);
bool picture_act(struct picture *picture, enum action action);
/* The pixel under the cursor. */
void picture_describe(const struct picture *picture, struct buffer *out);
void picture_close(struct picture *picture);

#endif
