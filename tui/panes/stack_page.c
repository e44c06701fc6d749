#include "tui/panes/stack_page.h"

void lines_add_folded(struct lines *lines, const char *stack, const char *site)
{
	unsigned style = *site ? DIM : PLAIN;
	const char *label = "Stack";
	for (const char *end = stack + strlen(stack); end > stack; label = "") {
		const char *start = end;
		while (start > stack && start[-1] != ';')
			start--;
		bool is_site = style == DIM && strlen(site) == (size_t)(end - start) &&
			       strncmp(start, site, strlen(site)) == 0;
		lines_add(lines, is_site ? BOLD : style, "%.*s", (int)(end - start), start);
		lines_label(lines, label);
		style = is_site ? PLAIN : style;
		end = start > stack ? start - 1 : stack;
	}
	if (!*stack) {
		lines_add(lines, DIM, "not known");
		lines_label(lines, label);
	}
}

void stack_grid_draw(struct screen *screen, const struct grid *grid, struct rect area)
{
	struct pane_state *state = pane_state(screen);
	if (!state->stack.frames) {
		grid_draw(screen, grid, area);
		return;
	}
	struct lines lines = { 0 };
	lines_add(&lines, BOLD, "%s", state->stack.title);
	lines_add_folded(&lines, state->stack.frames, state->stack.site);
	lines_draw_whole(screen, &lines, area, &state->stack.list);
	lines_free(&lines);
}

void stack_grid_describe(struct screen *screen, struct buffer *out)
{
	size_t row;
	const struct table *table =
		pane_state(screen)->stack.frames ? NULL : grid_current(screen, &row);
	if (!table || table_column(table, "stack") < 0)
		return;
	bool holds = strcmp(table_word(table, row, "party"), "holder") == 0;
	buffer_printf(out, "%s (%.0f) %s", table_word(table, row, "comm"),
		      table_value(table, row, "tid"), holds ? "held it" : "waited");
	if (*table_word(table, row, "object"))
		buffer_printf(out, " for %s", table_word(table, row, "object"));
	if (*table_word(table, row, "site"))
		buffer_printf(out, "%s in %s", holds ? ", and unlocked" : "",
			      table_word(table, row, "site"));
	if (*table_word(table, row, "line"))
		buffer_printf(out, " at %s", table_word(table, row, "line"));
}

static void open_stack(struct screen *screen, const struct table *table, size_t row)
{
	struct buffer title = { 0 };
	stack_grid_describe(screen, &title);
	struct opened_stack stack = { pane_keep_text(screen, table_word(table, row, "stack")),
				      pane_keep_text(screen, table_word(table, row, "site")),
				      .title = pane_keep_text(screen, buffer_text(&title)) };
	if (stack.site && stack.title)
		pane_state(screen)->stack = stack;
	buffer_free(&title);
}

bool stack_grid_act(struct screen *screen, const struct grid *grid, enum action action)
{
	struct opened_stack *stack = &pane_state(screen)->stack;
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (stack->frames && action == ACTION_BACK)
		stack->frames = NULL;
	else if (stack->frames)
		return list_scroll(&stack->list, action);
	else if (action == ACTION_ENTER && table && table_column(table, "stack") >= 0)
		open_stack(screen, table, row);
	else
		return grid_act(screen, grid, action);
	return true;
}
