#include "tui/panes/assembly.h"

#include "views/assembly/assembly.h"

#define ROW struct assembly_row
#define WIDTH_FOR_SOURCE 100

static void paint_jumps(struct pen *pen, struct grid_cell cell)
{
	static const char plain[] = "|-,'+>";
	static const char *const drawn[] = { "│", "─", "┌", "└", "├", "▸" };
	const char *jumps = ((const ROW *)cell.row)->jumps;
	pen_take(pen, pen_room(pen) - (int)strlen(jumps));
	for (; *jumps; jumps++) {
		const char *found = strchr(plain, *jumps);
		const char ascii[] = { *jumps, '\0' };
		pen_glyph(pen, ACCENT, found ? drawn[found - plain] : ascii, ascii);
	}
}

static void paint_instruction(struct pen *pen, struct grid_cell cell)
{
	const ROW *row = cell.row;
	double pct = row->total_pct;
	pen_put_name(pen, pct >= 5 ? BAD | BOLD : pct >= 0.5 ? WARNING : PLAIN, row->text);
}

/* The name of an inlined function stands before the first instruction of each of its lines. */
static void paint_source(struct pen *pen, struct grid_cell cell)
{
	const ROW *row = cell.row;
	const ROW *before = row > (const ROW *)cell.table->rows ? row - 1 : NULL;
	if (row->inlined && (!before || before->line != row->line)) {
		struct pen name = *pen;
		name.end = name.x + pen_room(pen) / (row->source ? 3 : 1);
		pen_put_name(&name, ACCENT, row->inlined);
		pen->x = name.x;
		pen_put(pen, DIM, row->source ? ": " : "");
	}
	pen_put(pen, PLAIN, text_or_empty(row->source));
}

static const struct grid_column columns[ASSEMBLY_COLUMNS] = {
	{ AT(self_pct), "SELF", 6, .style = BOLD },
	{ AT(total_pct), "TOTAL", 6, .min_screen_width = 70 },
	{ AT(loop_pct), "LOOP", 6, .min_screen_width = 60, .style = ACCENT | BOLD },
	{ AT(address), "ADDR", 4, .style = DIM },
	{ AT(jumps), "", 0, .paint = paint_jumps },
	{ AT(text), "INSTRUCTION", 16, 4, .paint = paint_instruction },
	{ AT(file), "FILE", 12, 0, 150, .style = DIM },
	{ AT(line), "LINE", 5, 0, 70, .style = DIM },
	{ AT(source), "SOURCE", 16, 4, WIDTH_FOR_SOURCE, .paint = paint_source },
};

/* Rows are counted as the grid shows them, so its filter has to go. */
static bool is_hotter(const ROW *a, const ROW *b)
{
	return a->self_pct != b->self_pct     ? a->self_pct > b->self_pct
	       : a->total_pct != b->total_pct ? a->total_pct > b->total_pct
					      : a < b;
}

/* The hottest instruction, among those that are cooler than `limit` unless that is NULL. */
static const ROW *find_hottest(const struct table *table, const ROW *limit, int64_t line)
{
	const ROW *best = NULL;
	EACH_ROW(const ROW, row, table)
		if ((line ? row->line == line : row->total_pct > 0) &&
		    (!limit || is_hotter(limit, row)) && (!best || is_hotter(row, best)))
			best = row;
	return best;
}

void assembly_prepare(struct assembly *assembly, struct pane *pane)
{
	const struct table *table = pane->grid.table;
	static const struct hint hints[] = { { ACTION_HOTTEST, "hottest" },
					     { ACTION_SOURCE, "source" },
					     { 0 } };
	pane->enter = "follow";
	pane->hints = hints;
	memcpy(assembly->columns, columns, sizeof(columns));
	pane->grid.format.columns = assembly->columns;
	pane->grid.format.count = 0;
	if (!table)
		return;
	int address_width = 4;
	int jumps_width = 0;
	bool has_lines = false;
	EACH_ROW(const ROW, row, table) {
		address_width = MAX(address_width, (int)strlen(row->address));
		jumps_width = MAX(jumps_width, (int)strlen(row->jumps));
		has_lines |= row->file != NULL;
	}
	for (struct grid_column *column = assembly->columns;
	     column < assembly->columns + ASSEMBLY_COLUMNS &&
	     (has_lines || column->offset != AT(file));
	     column++, pane->grid.format.count++)
		column->width = column->offset == AT(address) ? address_width
				: column->offset == AT(jumps) ? jumps_width
							      : column->width;
	if (assembly->seeks_hottest) {
		const ROW *in_line = find_hottest(table, NULL, assembly->line);
		pane_go_to_row(pane, in_line ? in_line : find_hottest(table, NULL, 0));
		assembly->last_hot_row = assembly->line ? 0 : pane->grid.list.row + 1;
	}
	assembly->seeks_hottest = false;
}

static const ROW *find_target(const struct table *table, const ROW *jump)
{
	EACH_ROW(const ROW, row, table)
		if (strcmp(row->address, jump->target) == 0 && strcmp(row->dso, jump->dso) == 0)
			return row;
	return NULL;
}

static void follow(struct assembly *assembly, struct pane *pane, const ROW *row,
		   const char **function)
{
	const struct table *table = pane->grid.table;
	struct assembly_place here = { *function, pane->grid.list };
	here.list.row = (int)(row - (const ROW *)table->rows);
	const char *callee = arena_copy_text(&pane->selection->memory, row->callee);
	if (!VEC_PUSH(&assembly->trail, here))
		return;
	if (row->target) {
		pane_go_to_row(pane, find_target(table, row));
	} else if (callee) {
		*function = callee;
		assembly->seeks_hottest = true;
		assembly->line = 0;
		pane_set_mode(pane, pane->mode);
	}
}

bool assembly_act(struct assembly *assembly, struct pane *pane, enum action action,
		  const char **function)
{
	const ROW *row = pane_row(pane);
	if (pane->page.lines.all.count)
		return pane_act(pane, action);
	if (action == ACTION_BACK && assembly->trail.count) {
		struct assembly_place place = assembly->trail.items[--assembly->trail.count];
		pane_set_mode(pane, pane->mode);
		*function = place.function;
		pane->grid.list = place.list;
		assembly->seeks_hottest = false;
	} else if (row && action == ACTION_HOTTEST) {
		const ROW *next = assembly->last_hot_row == pane->grid.list.row + 1
					  ? find_hottest(pane->grid.table, row, 0)
					  : NULL;
		pane_go_to_row(pane, next ? next : find_hottest(pane->grid.table, NULL, 0));
		assembly->last_hot_row = pane->grid.list.row + 1;
	} else if (row && action == ACTION_ENTER && (row->target || row->callee)) {
		follow(assembly, pane, row, function);
	} else {
		return action == ACTION_ENTER && pane_act(pane, action);
	}
	return true;
}

void assembly_describe(const struct pane *pane, struct buffer *out)
{
	const ROW *row = pane_row(pane);
	if (!row)
		return;
	if (row->file)
		buffer_printf(out, "%s:%" PRId64 " in ", row->file, row->line);
	if (row->inlined)
		buffer_printf(out, "%s < ", row->inlined);
	buffer_printf(out, "%s, %" PRId64 " samples", row->symbol, row->samples);
}
