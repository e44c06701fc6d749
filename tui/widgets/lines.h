/* Lines of text that can be wrapped, filtered, searched and scrolled. */
#pragma once

#include "tui/terminal/canvas.h"
#include "tui/widgets/list.h"

struct line_of_text {
	const char *label; /* A static string that is drawn in a column of its own, or NULL. */
	size_t offset;     /* Where the line starts in the text. */
	unsigned style;
};

/* A zeroed struct has no lines. */
struct lines {
	struct buffer text;
	VEC(struct line_of_text) all;
};

void lines_add_labelled(struct lines *lines, const char *label, unsigned style, const char *format,
			...) PRINTF_LIKE(4);
#define lines_add(lines, ...) lines_add_labelled(lines, NULL, __VA_ARGS__)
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
