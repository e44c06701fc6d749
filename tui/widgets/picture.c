/*
 * Draws, pans and zooms a texture. Each cell of the terminal shows two dots, one above the other.
 */
#include "tui/widgets/picture.h"

#define MIN_STEP (1.0 / 16)

static const uint8_t *pixel_at(const struct picture *picture, int x, int y)
{
	return (const uint8_t *)picture->pixels.data +
	       4 * ((size_t)y * (size_t)picture->width + (size_t)x);
}

/* Returns the mean colour of up to 16 of the pixels in a dot, or -1 outside the picture. */
static int32_t colour_of(const struct picture *picture, double left, double bottom)
{
	int across = (int)CLAMP(picture->step, 1, 4);
	int sums[3] = { 0 };
	int count = 0;
	for (int i = 0; i < across * across; i++) {
		int row = i / across;
		double x = floor(left + picture->step * (i % across + 0.5) / across);
		double y = floor(bottom + picture->step * (row + 0.5) / across);
		if (x < 0 || y < 0 || x >= picture->width || y >= picture->height)
			continue;
		for (int channel = 0; channel < 3; channel++)
			sums[channel] += pixel_at(picture, (int)x, (int)y)[channel];
		count++;
	}
	return count ? sums[0] / count << 16 | sums[1] / count << 8 | sums[2] / count : -1;
}

/* Returns where the visible part starts on one axis, so that the cursor is near its middle. */
static double start_of(int cursor, int size, double visible, double step)
{
	return step *
	       floor(fmax(fmin(cursor + 0.5 - visible / 2, size - visible + step / 2), 0) / step);
}

void picture_draw(struct picture *picture, struct canvas *canvas, struct rect area)
{
	if (area.width < 2 || area.height < 1)
		return;
	int columns = area.width - 1;
	double fits = fmax((double)picture->width / columns, picture->height / (2.0 * area.height));
	picture->step = ldexp(fits < 1 ? 1 / floor(1 / fits) : fits, -picture->zoom);
	double step = picture->step;
	double left = start_of(picture->x, picture->width, columns * step, step);
	double top = picture->height - start_of(picture->height - 1 - picture->y, picture->height,
						2 * area.height * step, step);
	for (int row = 0; row < area.height; row++) {
		struct pen pen = pen_at(canvas, area, row);
		pen_take(&pen, 1);
		for (int column = 0; column < columns; column++) {
			double x = left + column * step;
			double y = top - 2 * row * step;
			if (column == (int)((picture->x + 0.5 - left) / step) &&
			    row == (int)((top - picture->y - 0.5) / step / 2))
				pen_put(&pen, WARNING | SOLID | BOLD, "+");
			else
				pen_dots(&pen, colour_of(picture, x, y - step),
					 colour_of(picture, x, y - 2 * step));
		}
	}
}

bool picture_act(struct picture *picture, enum action action)
{
	int stride = (int)fmax(picture->step, 1);
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		picture->x = CLAMP(picture->x + (action == ACTION_LEFT ? -stride : stride), 0,
				   picture->width - 1);
	else if (action == ACTION_UP || action == ACTION_DOWN)
		picture->y = CLAMP(picture->y + (action == ACTION_DOWN ? -stride : stride), 0,
				   picture->height - 1);
	else if (action == ACTION_ZOOM_IN || action == ACTION_EXPAND)
		picture->zoom += picture->step > MIN_STEP && picture->zoom < 24;
	else if (action == ACTION_ZOOM_OUT || action == ACTION_COLLAPSE)
		picture->zoom -= picture->zoom > 0;
	else
		return false;
	return true;
}

void picture_describe(const struct picture *picture, struct buffer *out)
{
	const uint8_t *pixel = pixel_at(picture, picture->x, picture->y);
	buffer_printf(out, "pixel %d, %d: red %d, green %d, blue %d, alpha %d", picture->x,
		      picture->y, pixel[0], pixel[1], pixel[2], pixel[3]);
}

void picture_close(struct picture *picture)
{
	buffer_free(&picture->pixels);
	*picture = (struct picture){ 0 };
}
