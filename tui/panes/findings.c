/*
 * The Findings pane: a few sentences on where the time went, above the hottest functions. Enter
 * leads to the pane that has the details.
 */
#include "base/text.h"
#include "tui/panes/code_rows.h"
#include "views/findings/row.h"

#define BULLET_WIDTH 3

static const struct grid_format tables[] = { { .view = &view_findings } };

static unsigned style_of(const struct finding_row *row)
{
	if (row->rule == RULE_deadlock)
		return BAD;
	if (row->rule == RULE_function || row->rule == RULE_module)
		return GOOD;
	return row->rule == RULE_lock ? LOCKED : WARNING;
}

/*
 * Draws a finding from a line on, and returns the line after it. With an area of height 0, it only
 * measures.
 */
static int draw_finding(struct pane *pane, size_t row, struct rect area, int line)
{
	bool is_current = (int)row == pane->grid.list.row && pane->has_focus;
	const struct finding_row *finding = table_row(pane->grid.table, row);
	const char *start = finding->text;
	for (const char *text = start; *text; line++) {
		char part[4096];
		size_t length = canvas_wrap(&pane->ui->canvas, text, area.width - BULLET_WIDTH - 1);
		text_copy(part, MIN(length + 1, sizeof(part)), text);
		struct pen pen = pen_at(&pane->ui->canvas, area, line);
		pen.background = is_current ? ON_SELECTED : 0;
		pen_put(&pen, BOLD, is_current && text == start ? ">" : " ");
		pen_glyph(&pen, style_of(finding), text == start ? "●" : " ",
			  text == start ? "*" : " ");
		pen_put(&pen, PLAIN, " ");
		pen_put(&pen, row ? PLAIN : BOLD, part);
		pen_fill(&pen, PLAIN, " ", " ");
		text += length;
	}
	return line;
}

/*
 * Returns the finding that covers a line when the list starts with `first`, or else the number of
 * findings.
 */
static size_t finding_at(struct pane *pane, size_t first, int line)
{
	struct rect nowhere = { .width = pane->layout->pane.width };
	for (int end = 0; first < pane->grid.table->row_count &&
			  (end = draw_finding(pane, first, nowhere, end)) <= line;)
		first++;
	return first;
}

static void draw(struct pane *pane, struct rect area)
{
	const struct table *table = pane->grid.table;
	struct list *list = &pane->grid.list;
	if (!table)
		return;
	list_fit(list, (int)table->row_count, (int)table->row_count);
	while (list->top < list->row &&
	       (int)finding_at(pane, (size_t)list->top, area.height) <= list->row)
		list->top++;
	int line = 0;
	for (size_t row = (size_t)list->top; row < table->row_count; row++)
		line = draw_finding(pane, row, area, line);
	struct pen pen = pen_at(&pane->ui->canvas, area, line);
	if (!line++)
		pen_printf(&pen, DIM, " %s", findings_when_empty(table));
	/* A blank line comes before the functions, unless the pane is too low for it. */
	line -= table->row_count && area.height - line < 8;
	if (area.height - line < 2)
		return;
	struct grid functions = { function_format, .table = &pane->answer->second };
	rect_take_rows(&area, line);
	if (!grid_draw(&functions, &pane->ui->canvas, area, false))
		pane_draw_empty(pane, functions.table, NO_SAMPLES, area);
}

static bool act(struct pane *pane, enum action action)
{
	struct grid *grid = &pane->grid;
	const struct finding_row *row =
		grid->table ? table_row(grid->table, (size_t)grid->list.row) : NULL;
	if (action == ACTION_ENTER && row) {
		pane->request.link =
			(struct pane_link){ row->see, row->object, row->address_value, row->pid };
		pane->request.can_return = true;
	} else if (action == ACTION_ENTER || action == ACTION_TREE || action == ACTION_SORT ||
		   action == ACTION_INVERT) {
		/* These are meant for the table of functions. */
		pane->request.link.view = &view_hotspots;
		pane->request.repeats_action = action == ACTION_TREE;
	} else {
		return list_move(&grid->list, action);
	}
	return true;
}

static void click(struct pane *pane, int row, int x)
{
	const struct table *table = pane->grid.table;
	struct list *list = &pane->grid.list;
	size_t at = table ? finding_at(pane, (size_t)list->top, row) : 0;
	(void)x;
	if (table && at < table->row_count)
		list->row = (int)at;
	else
		pane->request.link.view = &view_hotspots;
}

const struct pane_type pane_findings = { "Findings",          "Finds",
					 PANE_TABLES(tables), .second_view = &view_hotspots,
					 .draw = draw,        .act = act,
					 .click = click };
