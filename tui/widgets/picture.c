/* A picture is sampled into dots, which are the terminal's own pixels or the halves of its cells.
 */
#include "tui/widgets/picture.h"

#define MOST_CELLS_FOR_A_PIXEL 16
#define CURSOR_COLOUR 0xff8700
#define EMPTY_COLOUR 0x202020

void picture_update(struct picture *picture)
{
	struct point size = { picture->pixels.width, picture->pixels.height };
	picture->is_pointed = false;
	if (!size.x || (size.x == picture->size.x && size.y == picture->size.y))
		return;
	picture->size = size;
	picture->cursor = (struct point){ size.x / 2, (size.y - 1) / 2 };
	picture->zoom = 0;
}

static int row_of(const struct picture *picture, int from_top)
{
	return picture->pixels.is_top_first ? from_top : picture->pixels.height - 1 - from_top;
}

/* Returns the mean colour of up to 16 of the pixels in a dot, or -1 outside the picture. */
static int32_t colour_of(const struct picture *picture, int dot_x, int dot_y)
{
	int across = (int)CLAMP(picture->step, 1, 4);
	int sums[3] = { 0 };
	int count = 0;
	for (int i = 0; i < across * across; i++) {
		int row = i / across;
		double x = picture->left + picture->step * (dot_x + (i % across + 0.5) / across);
		double y = picture->top + picture->step * (dot_y + (row + 0.5) / across);
		uint8_t colour[4];
		if (x >= picture->size.x || y >= picture->size.y)
			continue;
		pixels_colour(&picture->pixels, (int)x, row_of(picture, (int)y), colour);
		for (int channel = 0; channel < 3; channel++)
			sums[channel] += colour[channel];
		count++;
	}
	return count ? sums[0] / count << 16 | sums[1] / count << 8 | sums[2] / count : -1;
}

/* Returns where the visible part starts on one axis. It moves only if it has to. */
static double start_of(double start, int cursor, int size, int dots, double step, bool centres)
{
	double visible = dots * step;
	if (centres || cursor < start || cursor + 1 > start + visible)
		start = cursor + 0.5 - visible / 2;
	return step * floor(fmax(fmin(start, size - visible + step / 2), 0) / step + 0.01);
}

static struct point cursor_dot(const struct picture *picture)
{
	return (struct point){ (int)((picture->cursor.x + 0.5 - picture->left) / picture->step),
			       (int)((picture->cursor.y + 0.5 - picture->top) / picture->step) };
}

static void draw_blocks(const struct picture *picture, struct canvas *canvas, bool shows_cursor)
{
	struct point cursor = cursor_dot(picture);
	for (int row = 0; row < picture->area.height; row++) {
		struct pen pen = pen_at(canvas, picture->area, row);
		for (int column = 0; column < picture->area.width; column++)
			if (shows_cursor && column == cursor.x && row == cursor.y / 2)
				pen_put(&pen, WARNING | SOLID | BOLD, "+");
			else
				pen_dots(&pen, colour_of(picture, column, 2 * row),
					 colour_of(picture, column, 2 * row + 1));
	}
}

/* The bitmap has only the cells that the picture reaches. */
static void draw_bitmap(const struct picture *picture, struct images *images, bool shows_cursor)
{
	struct point cell = picture->cell;
	struct point cursor = cursor_dot(picture);
	images->area = picture->area;
	images->area.width = MIN(images->area.width, (int)ceil((picture->size.x - picture->left) /
							       picture->step / cell.x));
	images->area.height = MIN(images->area.height, (int)ceil((picture->size.y - picture->top) /
								 picture->step / cell.y));
	images->width = images->area.width * cell.x;
	images->height = images->area.height * cell.y;
	buffer_truncate(&images->dots, 0);
	char *to = buffer_extend(&images->dots, 3 * (size_t)images->width * (size_t)images->height);
	for (int i = 0; to && i < images->width * images->height; i++) {
		int across = abs(i % images->width - cursor.x);
		int down = abs(i / images->width - cursor.y);
		bool is_cursor = shows_cursor && (!across || !down) && across + down > 1 &&
				 across + down <= cell.y;
		int32_t colour = is_cursor
					 ? CURSOR_COLOUR
					 : colour_of(picture, i % images->width, i / images->width);
		for (int shift = 16; shift >= 0; shift -= 8)
			*to++ = (char)((colour < 0 ? EMPTY_COLOUR : colour) >> shift);
	}
}

void picture_draw(struct picture *picture, struct ui *ui, struct rect area, bool shows_cursor)
{
	picture->area = (struct rect){ area.y, area.x + 1, area.height, area.width - 1 };
	if (!picture->pixels.width || area.width < 2 || area.height < 1)
		return;
	picture->cell = (struct point){ ui->images.cell_width, ui->images.cell_height };
	struct point dots = { picture->area.width * picture->cell.x,
			      area.height * picture->cell.y };
	double fits = fmax((double)picture->size.x / dots.x, (double)picture->size.y / dots.y);
	double step = ldexp(fits < 1 ? 1 / floor(1 / fits) : fits, -picture->zoom);
	picture->left = start_of(picture->left, picture->cursor.x, picture->size.x, dots.x, step,
				 step != picture->step);
	picture->top = start_of(picture->top, picture->cursor.y, picture->size.y, dots.y, step,
				step != picture->step);
	picture->step = step;
	ui->images.has_picture = true;
	if (ui->images.in_use == IMAGES_BLOCKS)
		draw_blocks(picture, &ui->canvas, shows_cursor);
	else
		draw_bitmap(picture, &ui->images, shows_cursor);
}

bool picture_act(struct picture *picture, enum action action)
{
	double in_cell = picture->step * picture->cell.x;
	int stride = (int)fmax(in_cell, 1);
	struct point *cursor = &picture->cursor;
	if (!picture->pixels.width)
		return false;
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		cursor->x = CLAMP(cursor->x + (action == ACTION_LEFT ? -stride : stride), 0,
				  picture->size.x - 1);
	else if (action == ACTION_UP || action == ACTION_DOWN)
		cursor->y = CLAMP(cursor->y + (action == ACTION_UP ? -stride : stride), 0,
				  picture->size.y - 1);
	else if (action == ACTION_ZOOM_IN || action == ACTION_EXPAND)
		picture->zoom += in_cell * MOST_CELLS_FOR_A_PIXEL > 1 && picture->zoom < 24;
	else if (action == ACTION_ZOOM_OUT || action == ACTION_COLLAPSE)
		picture->zoom -= picture->zoom > 0;
	else
		return false;
	picture->is_pointed = false;
	return true;
}

bool picture_point(struct picture *picture, int y, int x, bool is_click)
{
	double across =
		picture->left + (x - picture->area.x + 0.5) * picture->cell.x * picture->step;
	double down = picture->top + (y - picture->area.y + 0.25) * picture->cell.y * picture->step;
	picture->is_pointed = picture->pixels.width && rect_has(picture->area, y, x) &&
			      across < picture->size.x && down < picture->size.y;
	if (picture->is_pointed)
		picture->pointed = (struct point){ (int)across, (int)down };
	if (picture->is_pointed && is_click)
		picture->cursor = picture->pointed;
	return picture->is_pointed;
}

void picture_describe(const struct picture *picture, struct buffer *out)
{
	struct point at = picture->is_pointed ? picture->pointed : picture->cursor;
	buffer_printf(out, "pixel %d, %d: ", at.x, row_of(picture, at.y));
	pixels_describe(&picture->pixels, at.x, row_of(picture, at.y), out);
}

void picture_close(struct picture *picture)
{
	pixels_free(&picture->pixels);
	*picture = (struct picture){ 0 };
}
