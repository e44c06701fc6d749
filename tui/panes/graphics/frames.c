/*
 * The Frames pane: each surface's frame rate, above the slowest frames. Enter selects a frame's
 * time as the range.
 */
#include "views/graphics/frames.h"
#include "tui/panes/pane.h"
#include "views/graphics/slow_frames.h"

#define ROW struct slow_frame_row
#define MAX_ROWS 1000
#define MAX_SURFACES 3

static void paint_duration(struct pen *pen, struct grid_cell cell)
{
	int64_t longest_ns = 0;
	EACH_ROW(const ROW, other, cell.table)
		longest_ns = MAX(longest_ns, other->duration_ns);
	pen_bar(pen, ((const ROW *)cell.row)->janky > 0 ? BAD : GOOD,
		cell.value / (double)longest_ns);
}

static const struct grid_column columns[] = {
	{ AT(duration_ns), "TOOK", 8, .style = BOLD },
	{ AT(frame), "FRAME", 7, .style = PLAIN },
	{ AT(start_ns), "AT", 11, .min_screen_width = 50, .style = DIM },
	{ AT(gpu_ns), "GPU", 8, .min_screen_width = 60 },
	{ AT(janky), "JANKY", 6, .min_screen_width = 40 },
	{ AT(duration_ns), "", 8, 3, 70, .paint = paint_duration },
	{ AT(comm), "PROCESS", 12, 1, 80, .style = DIM },
	{ AT(surface), "SURFACE", 12, 0, 110, .style = DIM },
};

static const struct grid_format tables[] = { { &view_slow_frames, GRID_COLUMNS(columns),
					       "No frame began in this time.",
					       .default_sort = AT(duration_ns) } };

/* A plugin that follows frames says so with a track that belongs to no task. */
static bool announces_frames(const struct track *track)
{
	return !track->task && track_has_role(track, LANETOP_ROLE_FRAME);
}

static void ask(const struct pane *pane, struct question *question)
{
	(void)pane;
	question->query.limit = MAX_ROWS;
}

static int surface_rows(const struct pane *pane)
{
	int rows = pane->grid.table ? (int)pane->answer->second.row_count : 0;
	return CLAMP(pane->area.height - 3, 0, MIN(rows, MAX_SURFACES));
}

static void draw_surface(struct pen pen, const struct table *table, size_t index)
{
	static const struct {
		size_t offset;
		const char *name;
	} figures[] = { { offsetof(struct surface_row, fps), "fps" },
			{ offsetof(struct surface_row, frames), "frames" },
			{ offsetof(struct surface_row, janky), "janky" },
			{ offsetof(struct surface_row, p50_ns), "p50" },
			{ offsetof(struct surface_row, p99_ns), "p99" },
			{ offsetof(struct surface_row, gpu_mean_ns), "GPU" } };
	const struct surface_row *row = table_row(table, index);
	pen_printf(&pen, PLAIN, " %.16s:", text_or_empty(row->comm));
	for (size_t i = 0; i < COUNT_OF(figures); i++) {
		int column = table_column_at(table, figures[i].offset);
		bool warns =
			figures[i].offset == offsetof(struct surface_row, janky) && row->janky > 0;
		if (!table_cell(table, index, column).known)
			continue;
		pen_printf(&pen, warns ? BAD | BOLD : BOLD, "%s%s", i ? "  " : " ",
			   table_label(table, index, column).text);
		pen_printf(&pen, DIM, " %s", figures[i].name);
	}
	if (table->row_count > 1)
		pen_printf(&pen, DIM, "  (%s)", text_or_empty(row->surface));
}

static void draw(struct pane *pane, struct rect area)
{
	int rows = surface_rows(pane);
	for (int row = 0; row < rows; row++)
		draw_surface(pen_at(&pane->ui->canvas, area, row), &pane->answer->second,
			     (size_t)row);
	rect_take_rows(&area, rows);
	pane_draw(pane, area);
}

static bool act(struct pane *pane, enum action action)
{
	const ROW *row = pane_row(pane);
	if (action != ACTION_ENTER || !row)
		return pane_act(pane, action);
	pane_select_time(pane, row->start_ns, MAX(row->duration_ns, 0));
	ui_inform(pane->ui, "Frame %.0f is now the selected range. Press %s to clear the range.",
		  (double)row->frame, ui_key(pane->ui, ACTION_BACK).text);
	pane->grid.list.row = 0;
	pane->request.link.view = &view_findings;
	return true;
}

static bool click(struct pane *pane, int row, int x)
{
	return row >= surface_rows(pane) && pane_click(pane, row - surface_rows(pane), x);
}

const struct pane_type pane_frames = {
	TAB_GRAPHICS,
	{ "Frames" },
	PANE_TABLES(tables),
	.second_view = &view_frames,
	.needs_track = announces_frames,
	.advice = ADVICE_FOR_FRAMES,
	.enter = "select its time",
	.hints = { { ACTION_SNAPSHOT, "snapshot" } },
	.ask = ask,
	.draw = draw,
	.act = act,
	.click = click,
};
