/*
 * Draws text and symbols in named styles, using whatever colours and characters the terminal has.
 * Nothing is written to the terminal before canvas_end_drawing.
 */
#pragma once

#include "base/map.h"
#include "store/batch.h"

/* A style combines one colour, at most one background, and any of the flags BOLD and SOLID. */
enum {
	PLAIN,
	DIM,
	BORDER,
	ACCENT,
	GOOD,
	WARNING,
	BAD,
	COUNTER,
	LOCKED,
	WAITING,
	/*
	 * The bands of a thread's states. They differ in brightness too, for users who cannot tell
	 * red from green. The second green sets a lane off from the one above it.
	 */
	BAND_RUNNING,
	BAND_RUNNING_TOO,
	BAND_RUNNABLE,
	BAND_LOCK,
	BAND_IO,
	BAND_HIGHLIGHT,
	BAND_KERNEL, /* for the kernel's code in a flame graph */
	PALETTE,     /* The first of PALETTE_SIZE colours that have no meaning of their own. */
	PALETTE_SIZE = 8,
	COLOUR_MASK = 0xff,

	ON_RANGE = 0x100,    /* Only for terminals with few colours, where it is reverse video. */
	ON_SELECTED = 0x200, /* The current row of the region that has the focus. */
	ON_UNFOCUSED = 0x300,
	ON_HEADING = 0x400,
	BACKGROUND_MASK = 0xf00,

	BOLD = 0x1000,
	SOLID = 0x2000,   /* Uses the colour as the background, with dark text on it. */
	LIGHTER = 0x4000, /* With SOLID: uses a lighter shade of the colour, if there is one. */
};

/* Adds one of the colours to a style as its background. This overrides any other background. */
#define BEHIND(colour) ((unsigned)(colour) << 16)

struct canvas {
	bool ascii;
	int colours; /* The number of colours in use: 256, 8 or 0. */
	struct map pairs;
	struct buffer text;
};

/*
 * A position on one line of the screen. Each pen function draws at `x` and moves `x` to the right.
 * Nothing is drawn at or beyond `end`.
 */
struct pen {
	struct canvas *canvas;
	int y, x, end;
	unsigned background; /* Used with each style that has no background of its own. */
};

struct rect {
	int y, x, height, width;
};

void canvas_open(struct canvas *canvas, bool ascii);
void canvas_close(struct canvas *canvas);
/* Clears the canvas, and returns the size of the screen. */
struct rect canvas_begin_drawing(void);
/* Writes the changes to the terminal, and returns whether there were any. */
bool canvas_end_drawing(void);
/* Makes the next canvas_end_drawing write the whole screen, and not only the changes. */
void canvas_redraw_all(void);

/*
 * Returns whether the style's background is shown as reverse video. In reverse video, a full block
 * would look empty.
 */
bool canvas_reverses(const struct canvas *canvas, unsigned style);
unsigned state_style(enum state state);
const char *state_glyph(enum state state, bool ascii);
/* Returns a glyph whose height shows a share from 0 to 1. Only exactly 0 gets the lowest glyph. */
const char *level_glyph(double share, bool ascii);

/* Returns a pen for one row of an area. If the row is outside the area, the pen draws nothing. */
struct pen pen_at(struct canvas *canvas, struct rect area, int row);
/* Returns a pen for the next `width` columns, and moves this pen past those columns. */
struct pen pen_take(struct pen *pen, int width);
/*
 * The text may hold any bytes. Characters that are not printable are shown as escapes. A text that
 * does not fit ends in an ellipsis, after a whole word.
 */
void pen_put(struct pen *pen, unsigned style, const char *text);
void pen_printf(struct pen *pen, unsigned style, const char *format, ...) PRINTF_LIKE(3);
/* Like pen_put, but it may also cut between the words of a name such as add_row or addRow. */
void pen_put_name(struct pen *pen, unsigned style, const char *text);
/* Draws a function's own name and its nearest scope. If they do not fit, the scope is cut first. */
void pen_fit_function(struct pen *pen, unsigned style, const char *name);
/* Draws the text right-aligned and moves `end` to its start. Text that is too long is left out. */
void pen_put_right(struct pen *pen, unsigned style, const char *text);
void pen_printf_right(struct pen *pen, unsigned style, const char *format, ...) PRINTF_LIKE(3);
/* Fills the rest of the line with the pen's background, without moving the pen. */
void pen_clear(struct pen pen);
/* Draws one of lanetop's own symbols: `unicode` if the terminal can show it, or else `ascii`. */
void pen_glyph(struct pen *pen, unsigned style, const char *unicode, const char *ascii);
void pen_fill(struct pen *pen, unsigned style, const char *unicode, const char *ascii);
/* Draws a bar over a share of the remaining columns, and blanks over the rest. */
void pen_bar(struct pen *pen, unsigned style, double share);
/* Draws one cell of a picture. The colours of its two halves are 0xRRGGBB, or -1 for none. */
void pen_dots(struct pen *pen, int32_t upper, int32_t lower);
/* Draws a text over as many rows of an area as it needs, and returns that number. */
int canvas_put_wrapped(struct canvas *canvas, struct rect area, unsigned style, const char *text);
int canvas_width(struct canvas *canvas, const char *text);
/*
 * Returns how many bytes of the text fit on a line of this width. If possible, the line ends at a
 * space.
 */
size_t canvas_wrap(struct canvas *canvas, const char *text, int width);

static inline int pen_room(const struct pen *pen)
{
	return pen->end - pen->x;
}

static inline bool rect_has(struct rect area, int y, int x)
{
	return y >= area.y && y < area.y + area.height && x >= area.x && x < area.x + area.width;
}

/* Removes rows from the top of an area, and returns them. */
static inline struct rect rect_take_rows(struct rect *area, int rows)
{
	struct rect part = *area;
	part.height = CLAMP(rows, 0, area->height);
	area->y += part.height;
	area->height -= part.height;
	return part;
}
