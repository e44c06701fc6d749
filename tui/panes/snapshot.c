/* A snapshot's draw calls, or its textures. Enter shows a draw's shaders, or a texture's pixels. */
#include "views/graphics/snapshot.h"

#include "tui/widgets/grid.h"
#include "tui/widgets/lines.h"

enum {
	DRAWS,
	TEXTURES
};

static const struct grid_column draw_columns[] = {
	{ "draw", "#", 4, .style = DIM },
	{ "call", "CALL", 14, .stretch = 2 },
	{ "mode", "MODE", 10, 1, 110, .style = DIM },
	{ "vertices", "VERTICES", 8, .least_width = 0 },
	{ "indices", "INDICES", 7, .least_width = 60 },
	{ "gpu_ns", "GPU", 7, .least_width = 50, .style = BOLD },
	{ "vertex_invocations", "VS RUNS", 8, .least_width = 120 },
	{ "fragment_invocations", "FS RUNS", 8, .least_width = 100 },
	{ "program", "PROGRAM", 7, .least_width = 70 },
	{ "framebuffer", "TARGET", 6, .least_width = 80 },
	{ "textures", "TEXTURES", 8, 1, 80, .style = PLAIN },
};

static const struct grid_column texture_columns[] = {
	{ "texture", "TEXTURE", 7, .style = BOLD },  { "width", "WIDTH", 6, .least_width = 0 },
	{ "height", "HEIGHT", 6, .least_width = 0 }, { "levels", "LEVELS", 6, .least_width = 50 },
	{ "format", "FORMAT", 12, .stretch = 1 },    { "target", "KIND", 12, 1, 70, .style = DIM },
};

static const struct grid grids[] = {
	[DRAWS] = { draw_columns, COUNT_OF(draw_columns), NULL, "That frame drew nothing.", false },
	[TEXTURES] = { texture_columns, COUNT_OF(texture_columns), NULL,
		       "That frame used no texture.", false },
};

static bool has_data(struct screen *screen)
{
	return snapshot_exists(screen->store);
}

static void ask(struct screen *screen, struct question *question)
{
	question->view = pane_state(screen)->mode == DRAWS ? &view_draws : &view_textures;
	question->query.filter.marker = NULL;
	question->query.snapshot = 0;
	/* The one that was just asked for is later than any range. */
	if (screen->run_state == RUN_COLLECTING)
		question->query.to_ns = FOREVER;
}

/* The one that the table is of. */
static struct snapshot snapshot_shown(struct screen *screen, const struct table *table)
{
	struct snapshot snapshot;
	struct query query = screen->panes.answer.question.query;
	query.filter.tasks = screen->panes.answer.question.tags;
	query.snapshot = table_cell(table, 0, table_column(table, "frame")).integer;
	snapshot_find(screen->store, &query, &snapshot, NULL);
	return snapshot;
}

static void add_source(const struct snapshot *snapshot, size_t index, struct lines *lines)
{
	struct buffer source = { 0 };
	struct buffer line = { 0 };
	lines_add(lines, ACCENT | BOLD, "The %s shader",
		  part_text(snapshot->parts.items[index], "stage").text);
	snapshot_content(snapshot, index, &source);
	for (const char *at = buffer_text(&source); *at; at++) {
		buffer_add(&line, *at == '\t' ? "    " : at,
			   *at == '\t' ? 4 : *at != '\n' && *at != '\r');
		if (*at == '\n' || !at[1]) {
			lines_add(lines, PLAIN, "%s", buffer_text(&line));
			buffer_truncate(&line, 0);
		}
	}
	buffer_free(&source);
	buffer_free(&line);
}

static void draw_call(struct screen *screen, const struct table *table, size_t row,
		      struct rect area)
{
	struct snapshot snapshot = snapshot_shown(screen, table);
	struct lines lines = { 0 };
	SNAPSHOT_EACH(index, &snapshot, "array") {
		const char *part = snapshot.parts.items[index];
		if ((double)part_number(part, "draw") == table_value(table, row, "draw"))
			lines_add(&lines, DIM, "%s: %s of %s x %s", part_text(part, "name").text,
				  part_text(part, "count").text, part_text(part, "components").text,
				  part_text(part, "type").text);
	}
	size_t before = lines.all.count;
	SNAPSHOT_EACH(index, &snapshot, "shader")
		if ((double)part_number(snapshot.parts.items[index], "program") ==
		    table_value(table, row, "program"))
			add_source(&snapshot, index, &lines);
	if (lines.all.count == before)
		lines_add(&lines, DIM,
			  "This call has no shaders, or they were loaded as a binary.");
	lines_draw_whole(screen, &lines, area, &pane_state(screen)->stack.list);
	lines_free(&lines);
	snapshot_free(&snapshot);
}

static void draw(struct screen *screen, struct rect area)
{
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (screen->panes.picture.width)
		picture_draw(&screen->panes.picture, &screen->canvas, area);
	else if (table && pane_state(screen)->shows_source)
		draw_call(screen, table, row, area);
	else
		grid_draw(screen, &grids[pane_state(screen)->mode], area);
}

static void open_texture(struct screen *screen, const struct table *table, size_t row)
{
	struct snapshot snapshot = snapshot_shown(screen, table);
	struct picture *picture = &screen->panes.picture;
	SNAPSHOT_EACH(index, &snapshot, "texture") {
		const char *part = snapshot.parts.items[index];
		if ((double)part_number(part, "texture") == table_value(table, row, "texture") &&
		    snapshot_pixels(&snapshot, index, &picture->pixels)) {
			picture->width = (int)part_number(part, "width");
			picture->height = (int)part_number(part, "height");
			picture->x = picture->width / 2;
			picture->y = picture->height / 2;
			break;
		}
	}
	if (!picture->width)
		screen_say(screen, true, "GL did not give this texture's pixels.");
	snapshot_free(&snapshot);
}

static bool act(struct screen *screen, enum action action)
{
	struct pane_state *state = pane_state(screen);
	struct picture *picture = &screen->panes.picture;
	size_t row;
	const struct table *table = grid_current(screen, &row);
	if (action == ACTION_TREE) {
		*state = (struct pane_state){ .mode = !state->mode };
		picture_close(picture);
	} else if (action == ACTION_BACK && (picture->width || state->shows_source)) {
		state->shows_source = false;
		state->stack.list = (struct list){ 0 };
		picture_close(picture);
	} else if (picture->width) {
		return picture_act(picture, action);
	} else if (state->shows_source) {
		return list_scroll(&state->stack.list, action);
	} else if (action == ACTION_ENTER && table && state->mode == TEXTURES) {
		open_texture(screen, table, row);
	} else if (action == ACTION_ENTER && table) {
		state->shows_source = true;
	} else {
		return grid_act(screen, &grids[state->mode], action);
	}
	return true;
}

static void click(struct screen *screen, int row, int x)
{
	if (!screen->panes.picture.width && !pane_state(screen)->shows_source)
		grid_click(screen, &grids[pane_state(screen)->mode], row, x);
}

static void describe(struct screen *screen, struct buffer *out)
{
	const struct pane_state *state = pane_state(screen);
	if (screen->panes.picture.width) {
		picture_describe(&screen->panes.picture, out);
		buffer_printf(out, "; %s and %s zoom", screen_key(screen, ACTION_ZOOM_IN).text,
			      screen_key(screen, ACTION_ZOOM_OUT).text);
	} else if (!state->shows_source) {
		buffer_printf(out, "%s shows its %s, and %s the %s",
			      screen_key(screen, ACTION_ENTER).text,
			      state->mode == DRAWS ? "shaders" : "pixels",
			      screen_key(screen, ACTION_TREE).text,
			      state->mode == DRAWS ? "textures" : "draws");
	}
}

static void caption(struct screen *screen, struct pen *pen)
{
	const struct table *table = pane_table(screen);
	if (table && table_rows(table))
		pen_printf(pen, WARNING, ", frame %.0f", table_value(table, 0, "frame"));
}

const struct pane pane_snapshot = { "Snapshot",        "Snap",         .has_data = has_data,
				    .ask = ask,        .draw = draw,   .act = act,
				    .find = grid_find, .click = click, .describe = describe,
				    .caption = caption };
