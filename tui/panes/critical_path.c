/*
 * The pane "Critical path": what the end of the selected time had to wait for, by thread or step by
 * step. The path is drawn over the lanes.
 */
#include "views/latency/critical_path.h"
#include "tui/panes/stretch_rows.h"
#include "views/processes/process_facts.h"

#define ROW struct path_part_row
#define MOST_STEPS 5000

enum {
	PARTS,
	STEPS
};

struct critical_path {
	struct stretch_page page;
	/* A copy of the path, since the highlight outlasts the table. */
	struct arena memory;
	struct map spans_by_thread;
};

static void paint_share(struct pen *pen, struct grid_cell cell)
{
	pen_bar(pen, WARNING, cell.value / 100);
}

static void put_command(struct pen *pen, const char *command)
{
	SCOPED(buffer_free) struct buffer shortened = { 0 };
	if ((int)strlen(command) > pen_room(pen))
		command_shorten(&shortened, command);
	pen_put(pen, PLAIN, shortened.size ? buffer_text(&shortened) : command);
}

static void paint_part_command(struct pen *pen, struct grid_cell cell)
{
	put_command(pen, ((const ROW *)cell.row)->command);
}

static void paint_step_command(struct pen *pen, struct grid_cell cell)
{
	put_command(pen, ((const struct path_step_row *)cell.row)->command);
}

static const struct grid_column part_columns[] = {
	{ AT(path_ns), "ON PATH", 10, .style = BOLD },
	{ AT(share_pct), "SHARE", 8, 1, 60, .paint = paint_share },
	{ AT(running_ns), "RUNNING", 8, .min_screen_width = 70 },
	{ AT(runnable_ns), "FOR A CPU", 9, .min_screen_width = 100 },
	{ AT(waiting_ns), "ASLEEP", 8, .min_screen_width = 70 },
	STRETCH_GRID_THREAD,
	{ AT(command), "COMMAND", 14, 6, .paint = paint_part_command },
};

static const struct grid_column step_columns[] = {
	STRETCH_GRID_TIME,
	{ offsetof(struct path_step_row, state), "STATE", 9, .style = ACCENT },
	STRETCH_GRID_THREAD,
	{ STRETCH_AT(function), "FUNCTION", 12, 2, 100, .is_function = true },
	{ offsetof(struct path_step_row, command), "COMMAND", 14, 4, .paint = paint_step_command },
};

#define NO_PATH "No thread ran in this time."

static const struct grid_format tables[] = {
	[PARTS] = { &view_critical_parts, GRID_COLUMNS(part_columns), NO_PATH,
		    .default_sort = AT(path_ns) },
	[STEPS] = { &view_critical_path, GRID_COLUMNS(step_columns), NO_PATH, .default_sort = 0 },
};

static void ask(const struct pane *pane, struct question *question)
{
	stretch_rows_ask(pane, question);
	question->second_view = pane->mode == STEPS ? &view_critical_parts : NULL;
	question->query.limit = pane->mode == STEPS ? MOST_STEPS : 0;
}

static bool act(struct pane *pane, enum action action)
{
	if (action != ACTION_TREE || pane->page.lines.all.count)
		return stretch_rows_act(pane, action);
	pane_set_mode(pane, pane->mode == PARTS ? STEPS : PARTS);
	return true;
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const void *row = pane_row(pane);
	if (row)
		buffer_add_text(out, pane->mode == PARTS
					     ? ((const ROW *)row)->command
					     : ((const struct path_step_row *)row)->command);
}

static void forget_path(struct pane *pane)
{
	struct critical_path *state = pane->state;
	arena_free(&state->memory);
	map_free(&state->spans_by_thread);
}

static struct highlight highlight(const struct pane *pane)
{
	struct critical_path *state = pane->state;
	const struct table *parts =
		pane->mode == PARTS ? &pane->answer->table : &pane->answer->second;
	if (pane->grid.table) {
		forget_path((struct pane *)pane);
		EACH_ROW(const ROW, row, parts) {
			struct time_spans copy = { arena_copy(&state->memory, row->spans.items,
							      row->spans.count *
								      sizeof(struct time_span)),
						   row->spans.count };
			if (copy.items)
				map_set_pointer(&state->spans_by_thread, row->stretch.task.id,
						arena_copy(&state->memory, &copy, sizeof(copy)));
		}
	}
	struct highlight path = highlight_of(HIGHLIGHT_SPANS, "critical path");
	path.spans_by_thread = &state->spans_by_thread;
	return path;
}

const struct pane_type pane_critical_path = {
	TAB_THREADS,
	{ "Critical path" },
	PANE_TABLES(tables),
	sizeof(struct critical_path),
	.needs_track = track_has_states,
	.advice = ADVICE_FOR_STATES,
	.enter = "go there",
	.hints = { { ACTION_TREE, "parts or steps" } },
	.always_highlights = true,
	.close = forget_path,
	.ask = ask,
	.act = act,
	.highlight = highlight,
	.describe = describe,
};
