/* Shows a picture in the terminal, with a cursor on one pixel. */
#pragma once

#include "tui/widgets/ui.h"
#include "views/graphics/pixels.h"

struct point {
	int x, y; /* y counts from the top row */
};

/* A zeroed picture is empty. */
struct picture {
	struct pixels pixels;
	struct point size, cursor;
	struct point pointed; /* the pixel under the mouse, if `is_pointed` */
	bool is_pointed;
	int zoom; /* How many times the size that fits the area has been doubled. */

	/* How the picture was last drawn. */
	struct rect area;
	struct point cell; /* the dots in one cell of the terminal */
	double step;       /* the pixels across one dot */
	double left, top;  /* the first pixel that is visible */
};

/* Call this after the pixels have changed. The zoom and the cursor stay if the size is the same. */
void picture_update(struct picture *picture);
void picture_draw(struct picture *picture, struct ui *ui, struct rect area, bool shows_cursor);
bool picture_act(struct picture *picture, enum action action);
/* The mouse is at this place on the screen. Returns whether that is on a pixel. */
bool picture_point(struct picture *picture, int y, int x, bool is_click);
/* Appends the position and the value of the pixel under the mouse, or else under the cursor. */
void picture_describe(const struct picture *picture, struct buffer *out);
void picture_close(struct picture *picture);
