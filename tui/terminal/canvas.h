/* Draws text and glyphs in named styles, on whatever colours and characters the terminal has. */
#ifndef TUI_TERMINAL_CANVAS_H
#define TUI_TERMINAL_CANVAS_H

#include "base/buffer.h"
#include "base/map.h"
#include "store/batch.h"

/* A style is one colour, at most one backdrop, and any of the flags. */
enum {
	PLAIN,
	DIM,
	FRAME,
	ACCENT,
	GOOD,
	WARNING,
	BAD,
	COUNTER,
	LOCKED,
	WAITING,
	PALETTE, /* the first of PALETTE_SIZE colours that tell things apart */
	PALETTE_SIZE = 8,
	COLOUR_MASK = 0xff,

	ON_RANGE = 0x100,
	ON_CURSOR = 0x200,
	ON_SELECTED = 0x300, /* the current row, where the focus is */
	ON_UNFOCUSED = 0x400,
	ON_HEADING = 0x500,
	BACKDROP_MASK = 0xf00,

	BOLD = 0x1000,
	SOLID = 0x2000, /* dark text on the colour */
};

struct canvas {
	bool ascii;
	int colours; /* 256, 8 or 0 */
	struct map pairs;
	struct buffer text;
};

/* A place on one line, which moves on as text is put there and stops at `end`. */
struct pen {
	struct canvas *canvas;
	int y, x, end;
	unsigned backdrop; /* for styles that have none */
};

struct rect {
	int y, x, height, width;
};

void canvas_open(struct canvas *canvas, bool ascii);
void canvas_close(struct canvas *canvas);
/* Returns the size of the screen. */
struct rect canvas_begin_frame(void);
/* Returns whether anything has changed. */
bool canvas_end_frame(void);
void canvas_forget_screen(void);

/* Whether the backdrop comes out as reverse video, in which a block would read as its opposite. */
bool canvas_reverses(const struct canvas *canvas, unsigned style);
unsigned state_style(enum state state);
const char *state_glyph(enum state state, bool ascii);
/* From 0 to 1; only 0 itself gets the lowest glyph. */
const char *level_glyph(double share, bool ascii);

struct pen pen_at(struct canvas *canvas, struct rect area, int row);
/* Splits off the next `width` columns. */
struct pen pen_take(struct pen *pen, int width);
/* Any bytes may be passed: what is not printable is shown as an escape. */
void pen_put(struct pen *pen, unsigned style, const char *text);
void pen_printf(struct pen *pen, unsigned style, const char *format, ...) PRINTF_LIKE(3);
/* Marks the cut if it does not fit. */
void pen_fit(struct pen *pen, unsigned style, const char *text);
/* Puts it at the end, if it fits, and moves the end back. */
void pen_put_last(struct pen *pen, unsigned style, const char *text);
/* Our own characters: the first in UTF-8, and otherwise the second. */
void pen_glyph(struct pen *pen, unsigned style, const char *unicode, const char *ascii);
void pen_fill(struct pen *pen, unsigned style, const char *unicode, const char *ascii);
/* Fills a share of what is left with a bar, and the rest with blanks. */
void pen_bar(struct pen *pen, unsigned style, double share);
/* One cell of a picture: its upper and its lower half as 0xRRGGBB, or -1 for none. */
void pen_dots(struct pen *pen, int32_t upper, int32_t lower);
int canvas_width(struct canvas *canvas, const char *text);
/* The bytes of the text that make its first line of this width, broken at a blank if possible. */
size_t canvas_wrap(struct canvas *canvas, const char *text, int width);

static inline int pen_room(const struct pen *pen)
{
	return pen->end - pen->x;
}

static inline bool rect_has(struct rect rect, int y, int x)
{
	return y >= rect.y && y < rect.y + rect.height && x >= rect.x && x < rect.x + rect.width;
}

#endif
