/* Shows a texture in the terminal, with a cursor on one pixel. */
#pragma once

#include "tui/terminal/actions.h"
#include "tui/terminal/canvas.h"

/* A zeroed picture is closed. */
struct picture {
	struct buffer pixels; /* RGBA, starting with the bottom row. */
	int width, height;
	int x, y;    /* The pixel under the cursor. */
	int zoom;    /* How many times the size that fits the area has been doubled. */
	double step; /* The pixels across one dot, when the picture was last drawn. */
};

void picture_draw(struct picture *picture, struct canvas *canvas, struct rect area);
bool picture_act(struct picture *picture, enum action action);
/* Appends the position and the colour of the pixel under the cursor. */
void picture_describe(const struct picture *picture, struct buffer *out);
void picture_close(struct picture *picture);
