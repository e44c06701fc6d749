/* Lines of text that can be wrapped, filtered, searched and scrolled. */
#pragma once

#include "base/arena.h"
#include "tui/terminal/canvas.h"
#include "tui/widgets/list.h"

struct line_of_text {
	const char *label; /* A static string that is drawn in a column of its own, or NULL. */
	unsigned style;
	const char *text;
};

/* A zeroed struct has no lines. */
struct lines {
	struct arena memory;
	VEC(struct line_of_text) all;
};

/* Ignores a line whose text is NULL, as it is when memory ran out. */
void lines_append(struct lines *lines, struct line_of_text line);
/* These take a format and its arguments last, like printf. */
#define lines_add_labelled(lines, label, style, ...)             \
	lines_append(lines, (struct line_of_text){ label, style, \
						   arena_printf(&(lines)->memory, __VA_ARGS__) })
#define lines_add(lines, ...) lines_add_labelled(lines, NULL, __VA_ARGS__)
/* Adds each line of a text that may hold any bytes, with its tabs turned into spaces. */
void lines_add_text(struct lines *lines, const struct buffer *text, size_t tab_width);
void lines_free(struct lines *lines);

/* Where lines are shown, and which of them. */
struct lines_window {
	struct canvas *canvas;
	struct rect area;
	struct list *list;     /* The scroll position. */
	const char *filter;    /* Only the lines that contain this text are shown. */
	const char *highlight; /* The lines that contain this text stand out, unless it is "". */
};

void lines_draw(const struct lines *lines, struct lines_window window);
/* Scrolls to the next line that contains the window's highlight. Returns false if there is none. */
bool lines_find(const struct lines *lines, struct lines_window window, int direction);
