/* Turns styles into curses attributes, and makes all text safe before it reaches the terminal. */
#include "tui/terminal/canvas.h"

#include <curses.h>
#include <wchar.h>

#include "base/names/shorten.h"
#include "base/text.h"

/* A scope that is cut to fewer columns than this says nothing, and is left out. */
#define NARROWEST_SCOPE 5
/* A name such as "add(int, int)" is easy to read as it is, and differs from its overloads. */
#define WIDEST_WHOLE_NAME 20

/* A longer run of letters is no word, and may be cut anywhere. */
#define LONGEST_WORD 10

#define DEFAULT (-1)

/*
 * How each colour is shown with 256 colours, with 8, and with none. Of the 256, only medium tones
 * are used, because they are readable on both dark and light backgrounds.
 */
static const struct {
	short of_256, of_8;
	attr_t without;
	bool is_dark; /* Text on it is white. */
} foregrounds[PALETTE + PALETTE_SIZE] = {
	[PLAIN] = { DEFAULT, DEFAULT, A_NORMAL, false },
	[DIM] = { 244, DEFAULT, A_NORMAL, false },
	[BORDER] = { 240, COLOR_BLUE, A_NORMAL, false },
	[ACCENT] = { 37, COLOR_CYAN, A_BOLD, false },
	[GOOD] = { 71, COLOR_GREEN, A_NORMAL, false },
	[WARNING] = { 172, COLOR_YELLOW, A_NORMAL, false },
	[BAD] = { 203, COLOR_RED, A_BOLD, false },
	[COUNTER] = { 68, COLOR_CYAN, A_NORMAL, false },
	[LOCKED] = { 167, COLOR_RED, A_NORMAL, false },
	[WAITING] = { 32, COLOR_BLUE, A_NORMAL, false },
	[BAND_RUNNING] = { 71, COLOR_GREEN, A_NORMAL, false },
	[BAND_RUNNING_TOO] = { 77, COLOR_GREEN, A_NORMAL, false },
	[BAND_RUNNABLE] = { 220, COLOR_YELLOW, A_NORMAL, false },
	[BAND_LOCK] = { 124, COLOR_RED, A_NORMAL, true },
	[BAND_IO] = { 32, COLOR_BLUE, A_NORMAL, true },
	[BAND_HIGHLIGHT] = { 213, COLOR_MAGENTA, A_BOLD, false },
	[BAND_KERNEL] = { 209, COLOR_RED, A_NORMAL, false },
	[PALETTE] = { 74, COLOR_CYAN, A_NORMAL, false },
	{ 179, COLOR_YELLOW, A_NORMAL, false },
	{ 140, COLOR_MAGENTA, A_NORMAL, false },
	{ 73, COLOR_GREEN, A_NORMAL, false },
	{ 175, COLOR_RED, A_NORMAL, false },
	{ 143, COLOR_YELLOW, A_NORMAL, false },
	{ 104, COLOR_BLUE, A_NORMAL, false },
	{ 108, COLOR_GREEN, A_NORMAL, false },
};

static const struct {
	short of_256;
	attr_t without;
} backgrounds[] = {
	[0] = { DEFAULT, A_NORMAL },
	[ON_RANGE >> 8] = { DEFAULT, A_REVERSE },
	[ON_SELECTED >> 8] = { 24, A_REVERSE },
	[ON_UNFOCUSED >> 8] = { 237, A_BOLD },
	[ON_HEADING >> 8] = { 236, A_UNDERLINE },
};

void canvas_open(struct canvas *canvas, bool ascii)
{
	const char *no_colour = getenv("NO_COLOR");
	*canvas = (struct canvas){ .ascii = ascii || !text_locale_is_utf8() };
	if ((no_colour && *no_colour) || !has_colors() || start_color() != OK ||
	    use_default_colors() != OK)
		return;
	/*
	 * A direct-colour terminal reports more than 256 colours, and shows the numbers above 7 as
	 * shades of blue. It is therefore treated as having 8 colours.
	 */
	canvas->colours = COLORS == 256 ? 256 : COLORS >= 8 ? 8 : 0;
}

void canvas_close(struct canvas *canvas)
{
	map_free(&canvas->pairs);
	buffer_free(&canvas->text);
}

struct rect canvas_begin_drawing(void)
{
	erase();
	return (struct rect){ 0, 0, LINES, COLS };
}

bool canvas_end_drawing(void)
{
	wnoutrefresh(stdscr);
	bool changed = is_wintouched(newscr);
	doupdate();
	return changed;
}

void canvas_redraw_all(void)
{
	clearok(curscr, TRUE);
}

static short pair_for(struct canvas *canvas, short text_colour, short back_colour)
{
	if (text_colour == DEFAULT && back_colour == DEFAULT)
		return 0;
	struct map_slot *slot =
		map_insert(&canvas->pairs, pair_key((uint16_t)text_colour, (uint16_t)back_colour));
	if (slot && !slot->number && (int)canvas->pairs.count < MIN(COLOR_PAIRS, INT16_MAX) &&
	    init_pair((short)canvas->pairs.count, text_colour, back_colour) == OK)
		slot->number = canvas->pairs.count;
	return (short)(slot ? slot->number : 0);
}

bool canvas_reverses(const struct canvas *canvas, unsigned style)
{
	return canvas->colours < 256 && style < BEHIND(1) &&
	       backgrounds[(style & BACKGROUND_MASK) >> 8].without == A_REVERSE;
}

static short number_of(const struct canvas *canvas, unsigned colour)
{
	return (short)(canvas->colours == 256 ? foregrounds[colour].of_256
					      : foregrounds[colour].of_8);
}

/* Moves one step towards white in the 6x6x6 colour cube, or a few steps on the grey ramp. */
static int lighter(int colour)
{
	if (colour >= 232)
		return MIN(colour + 4, 255);
	int cube = colour - 16;
	return 16 + 36 * MIN(cube / 36 + 1, 5) + 6 * MIN(cube / 6 % 6 + 1, 5) +
	       MIN(cube % 6 + 1, 5);
}

static void use_style(struct canvas *canvas, unsigned style)
{
	unsigned colour = style & COLOUR_MASK;
	unsigned background = (style & BACKGROUND_MASK) >> 8;
	attr_t attributes = style & BOLD ? A_BOLD : A_NORMAL;
	short text_colour = DEFAULT;
	short back_colour = DEFAULT;
	unsigned behind = canvas->colours ? style / BEHIND(1) : 0;
	if (behind) {
		text_colour = number_of(canvas, colour);
		back_colour = number_of(canvas, behind);
	} else if (canvas->colours == 256 && style & SOLID) {
		text_colour = (short)(foregrounds[colour].is_dark ? 231 : 16);
		back_colour = (short)(colour ? foregrounds[colour].of_256 : 252);
		back_colour = (short)(style & LIGHTER ? lighter(back_colour) : back_colour);
	} else if (canvas->colours == 256) {
		/*
		 * The terminal's default text colour may be as dark as our background, so a light
		 * one is used.
		 */
		back_colour = backgrounds[background].of_256;
		if (colour == ACCENT && (style & BACKGROUND_MASK) == ON_SELECTED)
			colour = PLAIN;
		text_colour = (short)(back_colour != DEFAULT && colour <= BORDER
					      ? (colour ? 250 : 255)
					      : foregrounds[colour].of_256);
	} else {
		attributes |= style & SOLID ? A_REVERSE : backgrounds[background].without;
		if (!canvas->colours)
			attributes |= foregrounds[colour].without;
		else if (style & SOLID || (style & BACKGROUND_MASK) != ON_SELECTED)
			text_colour = foregrounds[colour].of_8;
	}
	attr_set(attributes, pair_for(canvas, text_colour, back_colour), NULL);
}

unsigned state_style(enum state state)
{
	static const unsigned styles[STATE_COUNT] = {
		COUNTER, GOOD, WARNING, BORDER, WAITING, DIM
	};
	return styles[state];
}

const char *state_glyph(enum state state, bool ascii)
{
	static const char *const glyphs[STATE_COUNT][2] = { { "█", "#" }, { "█", "#" },
							    { "r", "r" }, { "·", "." },
							    { "D", "D" }, { "?", "?" } };
	return glyphs[state][ascii];
}

const char *level_glyph(double share, bool ascii)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const tenths[] = { "1", "2", "3", "4", "5", "6", "7", "8", "9", "#" };
	if (!(share > 0))
		return "_";
	long step = lround(fmax(fmin(share, 1) * (ascii ? 10 : 8), 1)) - 1;
	return ascii ? tenths[step] : blocks[step];
}

struct pen pen_at(struct canvas *canvas, struct rect area, int row)
{
	bool inside = row >= 0 && row < area.height;
	return (struct pen){ canvas, area.y + row, area.x, area.x + (inside ? area.width : 0), 0 };
}

struct pen pen_take(struct pen *pen, int width)
{
	struct pen part = *pen;
	pen->x = part.end = CLAMP(pen->x + width, pen->x, pen->end);
	return part;
}

/* Appends the next character in the form in which it will be shown, and returns its width. */
static int escape_next(const struct canvas *canvas, const char **text, struct buffer *shown)
{
	const char *peek = *text;
	uint32_t character = text_next(&peek);
	size_t before = shown->size;
	text_escape_next(shown, text, canvas->ascii || wcwidth((wchar_t)character) < 0);
	return text_width(buffer_text(shown) + MIN(before, shown->size));
}

static void put_escaped(struct pen *pen, unsigned style, const char *shown, int width)
{
	use_style(pen->canvas, style & BACKGROUND_MASK ? style : style | pen->background);
	if (width)
		mvaddstr(pen->y, pen->x, shown);
	pen->x += width;
}

/* Draws the first `length` bytes of a text, or as many of them as fit. */
static void put_start(struct pen *pen, unsigned style, const char *text, size_t length)
{
	struct buffer *shown = &pen->canvas->text;
	int width = 0;
	buffer_truncate(shown, 0);
	for (const char *end = text + length; text < end;) {
		size_t fitted = shown->size;
		int more = escape_next(pen->canvas, &text, shown);
		/*
		 * A combining mark at the start is dropped, because it would attach to a character
		 * that is already on the screen.
		 */
		if (width + more > pen_room(pen) || (!width && !more))
			buffer_truncate(shown, fitted);
		if (width + more > pen_room(pen))
			break;
		width += more;
	}
	put_escaped(pen, style, buffer_text(shown), width);
}

void pen_printf(struct pen *pen, unsigned style, const char *format, ...)
{
	char text[1024];
	FORMAT_ARGUMENTS(text, format);
	pen_put(pen, style, text);
}

void pen_printf_right(struct pen *pen, unsigned style, const char *format, ...)
{
	char text[1024];
	FORMAT_ARGUMENTS(text, format);
	pen_put_right(pen, style, text);
}

int canvas_width(struct canvas *canvas, const char *text)
{
	int width = 0;
	while (*text && width < INT16_MAX) {
		buffer_truncate(&canvas->text, 0);
		width += escape_next(canvas, &text, &canvas->text);
	}
	return width;
}

size_t canvas_wrap(struct canvas *canvas, const char *text, int width)
{
	const char *at = text;
	const char *after_blank = NULL;
	while (*at) {
		const char *start = at;
		buffer_truncate(&canvas->text, 0);
		width -= escape_next(canvas, &at, &canvas->text);
		after_blank = *start == ' ' ? at : after_blank;
		if (width < 0 && start > text)
			return (size_t)((after_blank ? after_blank : start) - text);
	}
	return (size_t)(at - text);
}

int canvas_put_wrapped(struct canvas *canvas, struct rect area, unsigned style, const char *text)
{
	int row = 0;
	for (; *text; row++) {
		size_t length = canvas_wrap(canvas, text, area.width);
		struct pen pen = pen_at(canvas, area, row);
		if (row == area.height - 1)
			pen_put(&pen, style, text);
		else
			put_start(&pen, style, text, length);
		text += length;
	}
	return row;
}

/* In a sentence, a word ends in a space or in the slash of a path. */
static bool ends_word(const char *text, const char *next)
{
	return next[-1] == ' ' || (next[-1] == '/' && next - 1 > text);
}

/* In a name, a word also ends in punctuation, before a capital, and after a character that is not
 * ASCII. */
static bool ends_part_of_name(const char *text, const char *next)
{
	unsigned char last = (unsigned char)next[-1];
	return next - 1 > text &&
	       (!isalnum(last) || (islower(last) && isupper((unsigned char)*next)));
}

/* Returns how many bytes of a text fit in a width and end a word. */
static size_t whole_words(struct canvas *canvas, const char *text, int width,
			  bool (*ends)(const char *text, const char *next))
{
	size_t length = 0;
	for (const char *at = text; *at;) {
		buffer_truncate(&canvas->text, 0);
		if ((width -= escape_next(canvas, &at, &canvas->text)) < 0)
			break;
		length = ends(text, at) ? (size_t)(at - text) : length;
	}
	return length;
}

static void put_cut(struct pen *pen, unsigned style, const char *text, size_t length)
{
	pen->end--;
	put_start(pen, style, text, length);
	pen->end++;
	pen_glyph(pen, style, "…", "~");
}

void pen_put_name(struct pen *pen, unsigned style, const char *text)
{
	if (canvas_width(pen->canvas, text) <= pen_room(pen)) {
		put_start(pen, style, text, strlen(text));
		return;
	}
	size_t length = whole_words(pen->canvas, text, pen_room(pen) - 1, ends_part_of_name);
	put_cut(pen, style, text, !length && pen_room(pen) > LONGEST_WORD ? strlen(text) : length);
}

void pen_put(struct pen *pen, unsigned style, const char *text)
{
	bool fits = canvas_width(pen->canvas, text) <= pen_room(pen);
	size_t length = fits ? 0 : whole_words(pen->canvas, text, pen_room(pen) - 1, ends_word);
	if (length)
		put_cut(pen, style, text, length);
	else if (fits)
		put_start(pen, style, text, strlen(text));
	else
		pen_put_name(pen, style, text);
	/* Whatever would follow a text makes no sense without its end. */
	if (!fits)
		pen_fill(pen, style, " ", " ");
}

void pen_fit_function(struct pen *pen, unsigned style, const char *name)
{
	if (strlen(name) <= (size_t)MIN(MAX(pen_room(pen), 0), WIDEST_WHOLE_NAME)) {
		pen_put_name(pen, style, name);
		return;
	}
	SCOPED(buffer_free) struct buffer shortened = { 0 };
	size_t scope_bytes = shorten_to_scope(&shortened, name);
	const char *rest = buffer_text(&shortened);
	if (scope_bytes && canvas_width(pen->canvas, rest) > pen_room(pen)) {
		char *scope = strndup(rest, scope_bytes);
		rest += scope_bytes;
		int scope_width = pen_room(pen) - canvas_width(pen->canvas, rest);
		if (scope && scope_width >= NARROWEST_SCOPE) {
			struct pen part = pen_take(pen, scope_width);
			pen_put_name(&part, style, scope);
			pen->x = part.x;
		} else {
			rest += strspn(rest, ":.");
		}
		free(scope);
	}
	pen_put_name(pen, style, rest);
}

void pen_clear(struct pen pen)
{
	pen_fill(&pen, PLAIN, " ", " ");
}

void pen_put_right(struct pen *pen, unsigned style, const char *text)
{
	struct pen last = *pen;
	last.x = pen->end - canvas_width(pen->canvas, text);
	if (last.x < pen->x)
		return;
	pen->end = last.x;
	pen_put(&last, style, text);
}

void pen_glyph(struct pen *pen, unsigned style, const char *unicode, const char *ascii)
{
	if (pen_room(pen) > 0)
		put_escaped(pen, style, pen->canvas->ascii ? ascii : unicode, 1);
}

void pen_fill(struct pen *pen, unsigned style, const char *unicode, const char *ascii)
{
	while (pen_room(pen) > 0)
		pen_glyph(pen, style, unicode, ascii);
}

void pen_bar(struct pen *pen, unsigned style, double share)
{
	bool any = share > 0;
	struct pen bar =
		pen_take(pen, any ? MAX((int)lround(MIN(share, 1) * pen_room(pen)), 1) : 0);
	pen_fill(&bar, style, "━", "|");
	pen_fill(pen, style, " ", " ");
}

/* Returns the nearest of the 256 colours, from either the 6x6x6 colour cube or the grey ramp. */
static short nearest_colour(int32_t colour)
{
	const int parts[] = { colour >> 16 & 0xff, colour >> 8 & 0xff, colour & 0xff };
	int grey = CLAMP(((parts[0] + parts[1] + parts[2]) / 3 - 3) / 10, 0, 23);
	int index = 0;
	int cube_error = 0;
	int grey_error = 0;
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		int level = parts[i] < 48 ? 0 : MAX((parts[i] - 35) / 40, 1);
		index = 6 * index + level;
		cube_error += abs(parts[i] - (level ? 55 + 40 * level : 0));
		grey_error += abs(parts[i] - 8 - 10 * grey);
	}
	return (short)(colour < 0 ? DEFAULT : grey_error < cube_error ? 232 + grey : 16 + index);
}

void pen_dots(struct pen *pen, int32_t upper, int32_t lower)
{
	static const char shades[] = " .:-=*#%@";
	if (upper < 0 || pen_room(pen) < 1) {
		pen_take(pen, 1);
	} else if (pen->canvas->colours == 256) {
		attr_set(A_NORMAL,
			 pair_for(pen->canvas, nearest_colour(upper),
				  nearest_colour(pen->canvas->ascii ? upper : lower)),
			 NULL);
		mvaddstr(pen->y, pen->x++, pen->canvas->ascii ? " " : "▀");
	} else {
		int brightness = (2 * (upper >> 16) + 5 * (upper >> 8 & 0xff) + (upper & 0xff)) / 8;
		pen_printf(pen, PLAIN, "%c", shades[brightness * (int)strlen(shades) / 256]);
	}
}
