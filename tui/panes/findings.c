/* A few sentences on where the time went, with the hottest functions below. Enter leads on. */
#include "base/text.h"
#include "tui/panes/code_rows.h"
#include "tui/widgets/grid.h"

#define LEAD_WIDTH 3

static void ask(struct screen *screen, struct question *question)
{
	(void)screen;
	question->view = &view_findings;
	question->second_view = &view_hotspots;
}

static unsigned style_of(const struct table *table, size_t row)
{
	const char *kind = table_word(table, row, "kind");
	return strcmp(kind, "deadlock") == 0   ? BAD
	       : strcmp(kind, "lock") == 0     ? LOCKED
	       : strcmp(kind, "function") == 0 ? GOOD
					       : WARNING;
}

/* Returns the line after its last. With an area of no height it only measures. */
static int draw_finding(struct screen *screen, const struct table *table, size_t row,
			struct rect area, int line)
{
	bool is_current =
		(int)row == pane_state(screen)->list.row && screen->preferences.pane_has_focus;
	const char *start = table_word(table, row, "text");
	for (const char *text = start; *text; line++) {
		char part[4096];
		size_t length = canvas_wrap(&screen->canvas, text, area.width - LEAD_WIDTH - 1);
		text_copy(part, MIN(length + 1, sizeof(part)), text);
		struct pen pen = pen_at(&screen->canvas, area, line);
		pen.backdrop = is_current ? ON_SELECTED : 0;
		pen_put(&pen, BOLD, is_current && text == start ? ">" : " ");
		pen_glyph(&pen, style_of(table, row), text == start ? "●" : " ",
			  text == start ? "*" : " ");
		pen_put(&pen, PLAIN, " ");
		pen_put(&pen, row ? PLAIN : BOLD, part);
		pen_fill(&pen, PLAIN, " ", " ");
		text += length;
	}
	return line;
}

/* The finding at a line, or the number of findings. */
static size_t finding_at(struct screen *screen, const struct table *table, size_t first, int line)
{
	struct rect nowhere = { .width = screen->layout.pane.width };
	for (int end = 0; first < table_rows(table) &&
			  (end = draw_finding(screen, table, first, nowhere, end)) <= line;)
		first++;
	return first;
}

static void draw(struct screen *screen, struct rect area)
{
	const struct table *table = pane_table(screen);
	struct list *list = &pane_state(screen)->list;
	if (!table)
		return;
	list_fit(list, (int)table_rows(table), (int)table_rows(table));
	while (list->top < list->row &&
	       (int)finding_at(screen, table, (size_t)list->top, area.height) <= list->row)
		list->top++;
	int line = 0;
	for (size_t row = (size_t)list->top; row < table_rows(table); row++)
		line = draw_finding(screen, table, row, area, line);
	struct pen pen = pen_at(&screen->canvas, area, line);
	if (!line++)
		pen_put(&pen, DIM, " Nothing stands out in this time.");
	line -= table_rows(table) && area.height - line < 8;
	if (area.height - line >= 2)
		hotspots_draw_top(
			screen, &screen->panes.answer.second,
			(struct rect){ area.y + line, area.x, area.height - line, area.width });
}

static void follow(struct screen *screen, const struct table *table, size_t row)
{
	const char *view = table_word(table, row, "view");
	const struct {
		const struct view *view;
		const struct pane *pane;
	} leads[] = {
		{ &view_hotspots, &pane_hotspots },  { &view_waits, &pane_waits },
		{ &view_slow_frames, &pane_frames }, { &view_threads, &pane_threads },
		{ &view_counters, &pane_counters },  { &view_concurrency, &pane_concurrency }
	};
	for (size_t i = 0; i < COUNT_OF(leads); i++)
		if (strcmp(view, leads[i].view->name) == 0)
			panes_show(screen, leads[i].pane);
	if (panes_is_shown(screen, &pane_findings))
		locks_open(screen, strcmp(view, view_deadlocks.name) == 0 ? NULL : table, row);
	else if (panes_is_shown(screen, &pane_concurrency))
		pane_state(screen)->list.row = 1;
	else if (panes_is_shown(screen, &pane_waits))
		text_copy(pane_state(screen)->filter, TYPED_BYTES,
			  table_word(table, row, "object"));
	screen->panes.came_from = &pane_findings;
}

static bool act(struct screen *screen, enum action action)
{
	const struct table *table = pane_table(screen);
	struct list *list = &pane_state(screen)->list;
	if (action == ACTION_ENTER && table && list->row >= 0 &&
	    (size_t)list->row < table_rows(table)) {
		follow(screen, table, (size_t)list->row);
		return true;
	}
	if (action != ACTION_ENTER && action != ACTION_TREE && action != ACTION_SORT &&
	    action != ACTION_INVERT)
		return list_move(list, action);
	/* Those are for the functions below. */
	panes_show(screen, &pane_hotspots);
	return action != ACTION_TREE || panes_act_in_focus(screen, action);
}

static void click(struct screen *screen, int row, int x)
{
	const struct table *table = pane_table(screen);
	struct list *list = &pane_state(screen)->list;
	size_t at = table ? finding_at(screen, table, (size_t)list->top, row) : 0;
	(void)x;
	if (table && at < table_rows(table))
		list->row = (int)at;
	else
		panes_show(screen, &pane_hotspots);
}

const struct pane pane_findings = { "Findings", "Finds",           .ask = ask,    .draw = draw,
				    .act = act, .find = grid_find, .click = click };
