/*
 * The Findings pane: a few sentences on where the time went, above the hottest functions. Enter
 * leads to the pane that has the details.
 */
#include "base/text.h"
#include "tui/panes/code_rows.h"
#include "views/cpu/hotspots.h"
#include "views/findings/row.h"

#define BULLET_WIDTH 3

static const struct grid_format tables[] = { { .view = &view_findings } };

struct findings_pane {
	struct grid functions;
	bool is_in_functions; /* The current row is one of the functions, and not a finding. */
	int functions_line; /* where their table began when it was last drawn, or 0 if it was hidden
			     */
};

static void prepare(struct pane *pane)
{
	struct findings_pane *state = pane->state;
	state->functions.format = function_format;
	state->functions.format.default_sort = offsetof(struct hotspot_row, self_pct);
	state->functions.table = pane->grid.table ? &pane->answer->second : NULL;
	grid_arrange(&state->functions);
}

/* Returns NULL unless the current row is one of the functions. */
static const struct code_key *current_function(const struct pane *pane)
{
	const struct findings_pane *state = pane->state;
	bool has_findings = pane->grid.table && pane->grid.table->row_count;
	return state->is_in_functions || !has_findings ? grid_current(&state->functions) : NULL;
}

static const struct finding_row *current_finding(const struct pane *pane)
{
	return pane->grid.table && !current_function(pane)
		       ? table_row(pane->grid.table, (size_t)pane->grid.list.row)
		       : NULL;
}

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
	const struct finding_row *finding = table_row(pane->grid.table, row);
	bool is_current = pane->has_focus && finding == current_finding(pane);
	const char *start = finding ? finding->text : "";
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
	struct rect nowhere = { .width = pane->area.width };
	for (int end = 0; first < pane->grid.table->row_count &&
			  (end = draw_finding(pane, first, nowhere, end)) <= line;)
		first++;
	return first;
}

static void draw(struct pane *pane, struct rect area)
{
	const struct table *table = pane->grid.table;
	struct findings_pane *state = pane->state;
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
	state->functions_line = area.height - line < 2 ? 0 : line;
	state->is_in_functions &= state->functions_line > 0;
	rect_take_rows(&area, line);
	if (state->functions_line && !grid_draw(&state->functions, &pane->ui->canvas, area,
						pane->has_focus && current_function(pane)))
		pane_draw_empty(pane, state->functions.table, NO_SAMPLES, area);
}

/* The findings and the functions under them are one list to move through. */
static bool move(struct pane *pane, enum action action)
{
	struct findings_pane *state = pane->state;
	struct list *list = &pane->grid.list;
	bool goes_up = action == ACTION_UP || action == ACTION_PAGE_UP;
	bool goes_down = action == ACTION_DOWN || action == ACTION_PAGE_DOWN;
	if (!current_function(pane) && goes_down && list->row + 1 >= list->count &&
	    state->functions_line) {
		state->is_in_functions = true;
		return grid_act(&state->functions, ACTION_FIRST, pane->area.width);
	}
	if (current_function(pane) && action != ACTION_FIRST &&
	    !(goes_up && !state->functions.list.row))
		return grid_act(&state->functions, action, pane->area.width);
	bool leaves_functions = state->is_in_functions && goes_up;
	state->is_in_functions = false;
	if (action == ACTION_FIRST)
		grid_act(&state->functions, action, pane->area.width);
	return list_move(list, leaves_functions ? ACTION_LAST : action);
}

static bool act(struct pane *pane, enum action action)
{
	const struct finding_row *row = current_finding(pane);
	const char *function = code_row_function(current_function(pane));
	if (action == ACTION_ENTER && row) {
		pane->request.link =
			(struct pane_link){ row->see, row->object, row->address_value, row->pid };
	} else if (action == ACTION_TREE || action == ACTION_SORT || action == ACTION_INVERT ||
		   (action == ACTION_ENTER && !function)) {
		/* These are meant for the table of functions. */
		pane->request.link.view = &view_hotspots;
		pane->request.repeats_action = action == ACTION_TREE;
		return true;
	} else if (!code_row_open(pane, action == ACTION_ENTER ? ACTION_CALLS : action, function)) {
		return move(pane, action);
	}
	pane->request.can_return = true;
	return true;
}

static bool find(struct pane *pane, int direction)
{
	struct findings_pane *state = pane->state;
	bool is_finding = grid_find(&pane->grid, pane->selection->search, direction);
	bool is_function = !is_finding && state->functions_line &&
			   grid_find(&state->functions, pane->selection->search, direction);
	state->is_in_functions = is_function || (state->is_in_functions && !is_finding);
	return is_finding || is_function;
}

static bool click(struct pane *pane, int row, int x)
{
	struct findings_pane *state = pane->state;
	const struct table *table = pane->grid.table;
	struct list *list = &pane->grid.list;
	if (state->functions_line && row >= state->functions_line) {
		bool was_in_functions = current_function(pane) != NULL;
		state->is_in_functions = true;
		return grid_click(&state->functions, row - state->functions_line, x,
				  pane->area.width) &&
		       was_in_functions;
	}
	const struct finding_row *before = current_finding(pane);
	size_t at = table ? finding_at(pane, (size_t)list->top, row) : 0;
	if (!table || at >= table->row_count)
		return false;
	list->row = (int)at;
	state->is_in_functions = false;
	return before == current_finding(pane);
}

static struct highlight highlight(const struct pane *pane)
{
	const struct finding_row *row = current_finding(pane);
	if (!row)
		return highlight_of(HIGHLIGHT_FUNCTION, code_row_function(current_function(pane)));
	if (row->function)
		return highlight_of(HIGHLIGHT_FUNCTION, row->function);
	bool is_wait = row->rule == RULE_lock || row->rule == RULE_io || row->rule == RULE_wait;
	return highlight_of_object(is_wait ? row->object : NULL, row->address_value, row->pid);
}

const struct pane_type pane_findings = {
	TAB_FINDINGS,
	{ "Findings" },
	PANE_TABLES(tables),
	sizeof(struct findings_pane),
	.second_view = &view_hotspots,
	.prepare = prepare,
	.draw = draw,
	.act = act,
	.find = find,
	.click = click,
	.highlight = highlight,
};
