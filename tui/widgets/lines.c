/* Collects lines of text, and wraps them to the width of a window. */
#include "tui/widgets/lines.h"

#include "base/text.h"

#define LABEL_WIDTH 11

void lines_append(struct lines *lines, struct line_of_text line)
{
	lines->memory.failed |= line.text && !VEC_PUSH(&lines->all, line);
}

void lines_add_text(struct lines *lines, const struct buffer *text, size_t tab_width)
{
	SCOPED(buffer_free) struct buffer line = { 0 };
	for (size_t i = 0; i < text->size; i++) {
		const char *at = text->data + i;
		bool is_last = i + 1 == text->size;
		/* A carriage return starts the line again, as in a progress bar. */
		if (*at == '\r' && !is_last && at[1] != '\n')
			buffer_truncate(&line, 0);
		else if (*at == '\t')
			buffer_printf(&line, "%*s", (int)(tab_width - line.size % tab_width), "");
		else if (*at != '\r' && *at != '\n')
			buffer_add(&line, *at ? at : "\\x00", *at ? 1 : strlen("\\x00"));
		if (*at == '\n' || is_last) {
			lines_add(lines, PLAIN, "%s", buffer_text(&line));
			buffer_truncate(&line, 0);
		}
	}
}

void lines_free(struct lines *lines)
{
	arena_free(&lines->memory);
	VEC_FREE(&lines->all);
}

/* Draws one row of a wrapped line. */
static void draw_part(const struct lines_window *window, int row, const struct line_of_text *line,
		      const char *text, size_t length)
{
	struct pen pen = pen_at(window->canvas, window->area, row - window->list->top);
	if (!pen_room(&pen))
		return;
	char part[4096];
	text_copy(part, MIN(length + 1, sizeof(part)), text);
	pen_take(&pen, 1);
	struct pen label = pen_take(&pen, line->label ? LABEL_WIDTH : 0);
	pen_put(&label, DIM, text == line->text && line->label ? line->label : "");
	bool stands_out = window->highlight[0] && strcasestr(part, window->highlight);
	pen_put(&pen, stands_out ? WARNING | BOLD : line->style, part);
}

/* Wraps the lines, and returns how many rows they take. It can also draw them or search them. */
static int wrap_lines(const struct lines *lines, const struct lines_window *window, bool draws,
		      struct row_search *search)
{
	int row = 0;
	VEC_EACH(line, &lines->all) {
		const char *text = line->text;
		if (!strcasestr(text, window->filter))
			continue;
		if (search && strcasestr(text, window->highlight))
			row_search_offer(search, row);
		int width = window->area.width - 2 - (line->label ? LABEL_WIDTH : 0);
		do {
			size_t length = canvas_wrap(window->canvas, text, width);
			if (draws)
				draw_part(window, row, line, text, length);
			row++;
			text += length;
		} while (*text);
	}
	return row;
}

void lines_draw(const struct lines *lines, struct lines_window window)
{
	list_fit(window.list, wrap_lines(lines, &window, false, NULL), window.area.height);
	wrap_lines(lines, &window, true, NULL);
}

bool lines_find(const struct lines *lines, struct lines_window window, int direction)
{
	struct row_search search = { .from = window.list->row, .direction = direction };
	wrap_lines(lines, &window, false, &search);
	if (search.found)
		window.list->row = window.list->top = search.best;
	return search.found;
}
