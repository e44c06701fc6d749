#include "tui/widgets/lines.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define LABEL_WIDTH 11

void lines_add(struct lines *lines, unsigned style, const char *format, ...)
{
	va_list arguments;
	char *text;
	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return;
	struct line_of_text line = { NULL, lines->text.size, style };
	buffer_add(&lines->text, text, strlen(text) + 1);
	lines->text.failed = lines->text.failed || !VEC_PUSH(&lines->all, line);
	free(text);
}

void lines_label(struct lines *lines, const char *label)
{
	if (lines->all.count)
		VEC_LAST(&lines->all)->label = label;
}

void lines_free(struct lines *lines)
{
	buffer_free(&lines->text);
	VEC_FREE(&lines->all);
}

struct walk {
	struct screen *screen;
	struct rect area; /* with height 0, nothing is drawn */
	int top;
	const char *filter;
	struct seeker *seeker;
};

static void draw_part(const struct walk *walk, int row, const struct line_of_text *line, bool first,
		      const char *text, size_t length)
{
	if (row < walk->top || row >= walk->top + walk->area.height)
		return;
	struct pen pen = pen_at(&walk->screen->canvas, walk->area, row - walk->top);
	char part[4096];
	text_copy(part, MIN(length + 1, sizeof(part)), text);
	pen_take(&pen, 1);
	struct pen label = pen_take(&pen, line->label ? LABEL_WIDTH : 0);
	pen_put(&label, DIM, first && line->label ? line->label : "");
	const char *found = walk->screen->found;
	pen_put(&pen,
		found[0] && walk->screen->preferences.pane_has_focus && list_matches(part, found)
			? WARNING | BOLD
			: line->style,
		part);
}

/* Returns the number of rows that the lines take. */
static int walk_lines(const struct walk *walk, const struct lines *lines)
{
	int row = 0;
	VEC_EACH(line, &lines->all) {
		const char *start = lines->text.data + line->at;
		if (!list_matches(start, walk->filter))
			continue;
		if (walk->seeker && list_matches(start, walk->screen->found))
			seeker_offer(walk->seeker, row);
		const char *text = start;
		do {
			size_t length =
				canvas_wrap(&walk->screen->canvas, text,
					    walk->area.width - 2 - (line->label ? LABEL_WIDTH : 0));
			draw_part(walk, row++, line, text == start, text, length);
			text += length;
		} while (*text);
	}
	return row;
}

static void draw_matching(struct screen *screen, const struct lines *lines, const char *filter,
			  struct rect area, struct list *list)
{
	struct walk measuring = { screen, { .width = area.width }, 0, filter, NULL };
	list_fit(list, walk_lines(&measuring, lines), area.height);
	walk_lines(&(struct walk){ screen, area, list->top, filter, NULL }, lines);
}

void lines_draw(struct screen *screen, const struct lines *lines, struct rect area)
{
	struct pane_state *state = pane_state(screen);
	draw_matching(screen, lines, state->filter, area, &state->list);
}

void lines_draw_whole(struct screen *screen, const struct lines *lines, struct rect area,
		      struct list *list)
{
	draw_matching(screen, lines, "", area, list);
}

bool lines_find(struct screen *screen, const struct lines *lines, int direction)
{
	struct list *list = &pane_state(screen)->list;
	struct seeker seeker = { .from = list->row, .direction = direction };
	walk_lines(&(struct walk){ screen,
				   { .width = screen->layout.all.width },
				   0,
				   pane_state(screen)->filter,
				   &seeker },
		   lines);
	if (seeker.found)
		list->row = list->top = seeker.best;
	return seeker.found;
}

bool lines_scroll(struct screen *screen, enum action action)
{
	return list_scroll(&pane_state(screen)->list, action);
}

void lines_draw_nothing(struct screen *screen, const struct table *table, const char *text,
			struct rect area)
{
	struct lines lines = { 0 };
	if (table->unmeasured && table_column(table, "samples") >= 0 && setup_offers_ptrace(screen))
		lines_add(&lines, ACCENT | BOLD,
			  "Press %s to sample with ptrace, which stops each thread for a moment.",
			  screen_key(screen, ACTION_PTRACE).text);
	else if (!table->unmeasured || !table->notes.count || table_rows(table))
		lines_add(&lines, DIM, "%s", text);
	VEC_EACH(note, &table->notes)
		if (!table_rows(table))
			lines_add(&lines, WARNING, "%s", *note);
	lines_draw_whole(screen, &lines, area, &(struct list){ 0 });
	lines_free(&lines);
}
