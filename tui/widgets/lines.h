/* Shows lines of text in a pane: wrapped, filtered and scrolled. */
#ifndef TUI_WIDGETS_LINES_H
#define TUI_WIDGETS_LINES_H

#include "tui/screen.h"

struct line_of_text {
	const char *label; /* static, or NULL */
	size_t at;
	unsigned style;
};

/* A zeroed one is empty. */
struct lines {
	struct buffer text;
	VEC(struct line_of_text) all;
};

void lines_add(struct lines *lines, unsigned style, const char *format, ...) PRINTF_LIKE(3);
/* Gives the last line a label, in a column of its own. */
void lines_label(struct lines *lines, const char *label);
/* The pane's own text, through its filter. */
void lines_draw(struct screen *screen, const struct lines *lines, struct rect area);
/* Text in the place of a table. The pane's filter is meant for the rows, and does not apply. */
void lines_draw_whole(struct screen *screen, const struct lines *lines, struct rect area,
		      struct list *list);
/* For a table with no rows to show: its notes, any remedy that is on a key, and `text` unless the
 * notes say that nothing was measured. */
void lines_draw_nothing(struct screen *screen, const struct table *table, const char *text,
			struct rect area);
/* Scrolls to the next line that has what is being found. */
bool lines_find(struct screen *screen, const struct lines *lines, int direction);
void lines_free(struct lines *lines);

/* A pane's `act`. */
bool lines_scroll(struct screen *screen, enum action action);

#endif
