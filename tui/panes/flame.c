/* The flame graph, with its roots at the top. Rows of the tree's table are its frames. */
#include <math.h>

#include "base/shorten.h"
#include "tui/panes/code_rows.h"
#include "tui/widgets/lines.h"

struct box {
	size_t row;
	int depth, x, width;
};

struct flame {
	const struct table *table;
	int depth_column, total_column, path_column, symbol_column;
	size_t first, end; /* the rows of the frame that is zoomed to */
	int first_depth;
	double whole;
	VEC(struct box) boxes; /* those wide enough to see */
	const struct box *current;
};

static int depth_of(const struct flame *flame, size_t row)
{
	return (int)table_cell(flame->table, row, flame->depth_column).integer;
}

static double total_of(const struct flame *flame, size_t row)
{
	return table_number(flame->table, row, flame->total_column);
}

static int64_t path_of(const struct flame *flame, size_t row)
{
	return table_cell(flame->table, row, flame->path_column).integer;
}

static const char *name_of(const struct flame *flame, size_t row)
{
	return table_text(flame->table, row, flame->symbol_column);
}

static size_t end_of(const struct flame *flame, size_t row)
{
	size_t end = row + 1;
	while (end < table_rows(flame->table) && depth_of(flame, end) > depth_of(flame, row))
		end++;
	return end;
}

static void place_boxes(struct flame *flame, int width)
{
	VEC(double) next = { 0 }; /* by depth: where the next frame starts */
	for (size_t row = flame->first; row < flame->end; row++) {
		size_t depth = (size_t)(depth_of(flame, row) - flame->first_depth);
		if (depth >= next.count && !VEC_PUSH(&next, 0))
			break;
		double start = next.items[depth];
		next.items[depth] += total_of(flame, row);
		next.count = depth + 1;
		int x = (int)lround(start / flame->whole * width);
		struct box box = { row, (int)depth, x,
				   (int)lround(next.items[depth] / flame->whole * width) - x };
		if (!VEC_PUSH(&next, start) || (box.width > 0 && !VEC_PUSH(&flame->boxes, box)))
			break;
	}
	VEC_FREE(&next);
}

/* False if there is nothing to show. Free the boxes in every case. */
static bool lay_out(struct screen *screen, struct flame *flame)
{
	const struct pane_state *state = pane_state(screen);
	const struct table *table = pane_table(screen);
	*flame = (struct flame){ table, .end = table ? table_rows(table) : 0 };
	if (!flame->end)
		return false;
	flame->depth_column = table_column(table, "depth");
	flame->total_column = table_column(table, "total_pct");
	flame->path_column = table_column(table, "path");
	flame->symbol_column = table_column(table, "symbol");
	flame->whole = 100;
	for (size_t row = 0; state->zoomed && row < table_rows(table); row++)
		if (path_of(flame, row) == state->zoomed && total_of(flame, row) > 0) {
			flame->first = row;
			flame->end = end_of(flame, row);
			flame->first_depth = depth_of(flame, row);
			flame->whole = total_of(flame, row);
		}
	place_boxes(flame, screen->layout.all.width);
	flame->current = flame->boxes.items;
	VEC_EACH(box, &flame->boxes)
		if (path_of(flame, box->row) == state->chosen)
			flame->current = box;
	return flame->boxes.count > 0;
}

static bool is_match(const struct screen *screen, const struct flame *flame, size_t row)
{
	return screen->found[0] && list_matches(name_of(flame, row), screen->found);
}

/* A stack with several matching frames counts once. */
static double matched_share(const struct screen *screen, const struct flame *flame)
{
	double share = 0;
	for (size_t row = 0; row < table_rows(flame->table);
	     row = is_match(screen, flame, row) ? end_of(flame, row) : row + 1)
		share += is_match(screen, flame, row) ? total_of(flame, row) : 0;
	return share;
}

static void draw_box(struct screen *screen, const struct flame *flame, const struct box *box,
		     struct pen pen)
{
	const char *name = name_of(flame, box->row);
	const char *dso = table_text(flame->table, box->row, table_column(flame->table, "dso"));
	bool is_current = box == flame->current && screen->preferences.pane_has_focus;
	bool matches = is_match(screen, flame, box->row);
	bool coloured = screen->canvas.colours > 0;
	bool waits = table_value(flame->table, box->row, "off_cpu") >
		     table_value(flame->table, box->row, "total") / 2;
	bool is_lock = strcmp(name, "[mutex]") == 0 || strcmp(name, "[rwlock]") == 0;
	unsigned colour = screen->found[0] ? (matches ? WARNING : DIM)
			  : is_lock        ? LOCKED
			  : waits          ? WAITING
			  : name[0] == '[' ? DIM
			  : strcmp(dso, "[kernel]") == 0
				  ? BAD
				  : PALETTE + hash_text(0, name) % PALETTE_SIZE;
	unsigned style = is_current ? SOLID | BOLD
			 : coloured ? colour | SOLID
			 : matches  ? BOLD
				    : PLAIN;
	pen_take(&pen, box->x);
	pen = pen_take(&pen, box->width);
	pen_glyph(&pen, style,
		  is_current ? ">"
		  : matches  ? "*"
		  : coloured ? "▏"
			     : "[",
		  is_current ? ">"
		  : matches  ? "*"
			     : "[");
	struct buffer label = { 0 };
	shorten_name(&label, name, (size_t)pen_room(&pen));
	if (pen_room(&pen) > 1)
		pen_fit(&pen, style, buffer_text(&label));
	buffer_free(&label);
	if (pen_room(&pen) >= 7) {
		char share[16];
		snprintf(share, sizeof(share), "%.0f%% ", total_of(flame, box->row));
		pen_put_last(&pen, style, share);
	}
	pen_fill(&pen, style, " ", " ");
}

static void ask(struct screen *screen, struct question *question)
{
	question->view = &view_tree;
	question->query.without_start_up = true;
	question->query.bottom_up = pane_state(screen)->mode;
	focus_group(screen, &question->query, true);
}

static void draw(struct screen *screen, struct rect area)
{
	struct flame flame;
	struct list *list = &pane_state(screen)->list;
	if (lay_out(screen, &flame)) {
		int depths = 0;
		VEC_EACH(box, &flame.boxes)
			depths = MAX(depths, box->depth + 1);
		list->row = flame.current->depth;
		list_fit(list, depths, area.height);
		VEC_EACH(box, &flame.boxes)
			draw_box(screen, &flame, box,
				 pen_at(&screen->canvas, area, box->depth - list->top));
	} else if (flame.table) {
		lines_draw_nothing(screen, flame.table, NO_SAMPLES, area);
	}
	VEC_FREE(&flame.boxes);
}

static const struct box *neighbour(const struct flame *flame, enum action action)
{
	const struct box *current = flame->current;
	const struct box *last = VEC_LAST(&flame->boxes);
	if (action == ACTION_DOWN)
		return current < last && current[1].depth > current->depth ? current + 1 : current;
	for (const struct box *box = current;
	     action == ACTION_RIGHT ? box < last : box > flame->boxes.items;) {
		box += action == ACTION_RIGHT ? 1 : -1;
		if (box->depth == current->depth - (action == ACTION_UP))
			return box;
	}
	return current;
}

static bool act(struct screen *screen, enum action action)
{
	struct pane_state *state = pane_state(screen);
	struct flame flame;
	bool has_frames = lay_out(screen, &flame);
	bool taken = true;
	if (action == ACTION_BACK && (state->zoomed || screen->found[0])) {
		screen->found[0] = (char)(state->zoomed ? screen->found[0] : '\0');
		state->zoomed = 0;
	} else if (action == ACTION_TREE) {
		*state = (struct pane_state){ .mode = !state->mode };
	} else if (has_frames && (action == ACTION_UP || action == ACTION_DOWN ||
				  action == ACTION_LEFT || action == ACTION_RIGHT)) {
		state->chosen = path_of(&flame, neighbour(&flame, action)->row);
	} else if (has_frames && action == ACTION_ENTER) {
		state->zoomed = state->chosen = path_of(&flame, flame.current->row);
	} else {
		taken = has_frames && focus_act(screen, action, flame.table, flame.current->row);
	}
	VEC_FREE(&flame.boxes);
	return taken;
}

static bool find(struct screen *screen, int direction)
{
	struct flame flame;
	bool has_frames = lay_out(screen, &flame);
	struct seeker seeker = { .from = has_frames ? (int)(flame.current - flame.boxes.items) : 0,
				 .direction = direction };
	VEC_EACH(box, &flame.boxes)
		if (is_match(screen, &flame, box->row))
			seeker_offer(&seeker, (int)(box - flame.boxes.items));
	if (seeker.found)
		pane_state(screen)->chosen = path_of(&flame, flame.boxes.items[seeker.best].row);
	VEC_FREE(&flame.boxes);
	return has_frames && matched_share(screen, &flame) > 0;
}

/* A second click zooms. */
static void click(struct screen *screen, int row, int x)
{
	struct pane_state *state = pane_state(screen);
	struct flame flame;
	lay_out(screen, &flame);
	VEC_EACH(box, &flame.boxes)
		if (box->depth == row + state->list.top && x >= box->x && x < box->x + box->width) {
			state->zoomed = state->chosen == path_of(&flame, box->row) ? state->chosen
										   : state->zoomed;
			state->chosen = path_of(&flame, box->row);
		}
	VEC_FREE(&flame.boxes);
}

static void describe(struct screen *screen, struct buffer *out)
{
	struct flame flame;
	if (lay_out(screen, &flame)) {
		size_t row = flame.current->row;
		buffer_printf(
			out, "%.1f%%, %s in ", total_of(&flame, row),
			table_label(flame.table, row, table_column(flame.table, "total")).text);
		shorten_name(out, name_of(&flame, row), (size_t)screen->layout.all.width - 22);
		buffer_printf(out, "  %s%s",
			      table_text(flame.table, row, table_column(flame.table, "dso")),
			      focus_is_inlined(flame.table, row) ? ", inlined" : "");
		if (table_value(flame.table, row, "off_cpu") > 0)
			buffer_printf(
				out, "%s%s off CPU",
				*table_word(flame.table, row, "dso") ? ", " : "",
				table_label(flame.table, row, table_column(flame.table, "off_cpu"))
					.text);
	}
	VEC_FREE(&flame.boxes);
}

static void caption(struct screen *screen, struct pen *pen)
{
	struct flame flame;
	if (lay_out(screen, &flame) && screen->found[0])
		pen_printf(pen, WARNING | BOLD, ", \"%s\" matches %.1f%%", screen->found,
			   matched_share(screen, &flame));
	if (flame.first || (flame.table && flame.end < table_rows(flame.table)))
		pen_printf(pen, WARNING, ", zoomed to %.1f%%", flame.whole);
	focus_put_event(screen, pen);
	if (pane_state(screen)->mode)
		pen_put(pen, WARNING, ", bottom-up");
	VEC_FREE(&flame.boxes);
}

const struct pane pane_flame = {
	"Flame",      "Flame",        .ask = ask,           .draw = draw,      .act = act,
	.find = find, .click = click, .describe = describe, .caption = caption
};
