/*
 * The Snapshot pane: a list of one frame's draws, textures, shaders or passes. Text about the
 * current row is on its right, and a picture is below. Enter moves the focus from one to the next.
 */
#include "base/text.h"
#include "tui/panes/graphics/draw_lines.h"
#include "tui/panes/pane.h"
#include "tui/widgets/picture.h"

#define ROW struct snapshot_row
#define NARROWEST_SPLIT 72
#define LOWEST_SPLIT 12

enum {
	DRAWS,
	TEXTURES,
	SHADERS,
	PASSES
};

static const struct grid_column draw_columns[] = {
	{ AT(draw), "#", 4, .style = DIM },
	{ AT(call), "CALL", 14, .stretch = 2 },
	{ AT(mode), "MODE", 9, 1, 64, .style = DIM },
	{ AT(vertices), "VERTICES", 8, .style = PLAIN },
	{ AT(indices), "INDICES", 7, .min_screen_width = 50 },
	{ AT(gpu_ns), "GPU", 7, .style = BOLD },
	{ AT(fragment_invocations), "FRAGMENTS", 9, .min_screen_width = 76 },
	{ AT(pass), "PASS", 4, .min_screen_width = 58 },
	{ AT(program), "PROGRAM", 7, .min_screen_width = 86 },
	{ AT(framebuffer), "TARGET", 6, .min_screen_width = 94 },
	{ AT(textures), "TEXTURES", 8, 1, 104, .style = PLAIN },
};

static const struct grid_column texture_columns[] = {
	{ AT(texture), "TEXTURE", 7, .style = BOLD },
	{ AT(width), "WIDTH", 6, .style = PLAIN },
	{ AT(height), "HEIGHT", 6, .style = PLAIN },
	{ AT(levels), "LEVELS", 6, .min_screen_width = 50 },
	{ AT(format), "FORMAT", 12, .stretch = 1 },
	{ AT(target), "KIND", 12, 1, 70, .style = DIM },
};

static const struct grid_column shader_columns[] = {
	{ AT(program), "PROGRAM", 7, .style = DIM },
	{ AT(id), "SHADER", 16, .stretch = 1 },
	{ AT(operations.arithmetic), "ARITHMETIC", 10, .style = BOLD },
	{ AT(operations.special), "SPECIAL", 7, .min_screen_width = 48 },
	{ AT(operations.texture), "TEXTURE", 7, .min_screen_width = 56 },
};

static const struct grid_column pass_columns[] = {
	{ AT(pass), "PASS", 4, .style = DIM },
	{ AT(framebuffer), "TARGET", 6, .style = PLAIN },
	{ AT(draw), "FIRST DRAW", 10, .min_screen_width = 50 },
	{ AT(draws), "DRAWS", 6, .style = PLAIN },
	{ AT(gpu_ns), "GPU", 8, .style = BOLD },
	{ AT(vertex_invocations), "VERTICES", 9, .min_screen_width = 60 },
	{ AT(fragment_invocations), "FRAGMENTS", 10, .min_screen_width = 70 },
};

static const struct grid_format tables[] = {
	[DRAWS] = { &view_draws, GRID_COLUMNS(draw_columns),
		    .empty_text = "That frame drew nothing." },
	[TEXTURES] = { &view_textures, GRID_COLUMNS(texture_columns),
		       .empty_text = "That frame used no texture." },
	[SHADERS] = { &view_shaders, GRID_COLUMNS(shader_columns),
		      .empty_text = "That frame used no shader whose code is known." },
	[PASSES] = { &view_snapshot_passes, GRID_COLUMNS(pass_columns),
		     .empty_text = "That frame drew nothing." },
};

struct split {
	enum {
		ON_LIST,
		ON_TEXT,
		ON_PICTURE
	} focus;
	struct rect list, text, preview; /* as last drawn */

	uint64_t row_key; /* identifies the row that the members below are about */
	struct lines lines;
	struct list scroll;
	struct picture picture;
	struct label title;
	size_t texture_choice; /* 0 for a draw's target, 1 for its first texture, and so on */
	int64_t level;
};

static void close_pane(struct pane *pane)
{
	struct split *split = pane->state;
	picture_close(&split->picture);
	lines_free(&split->lines);
	*split = (struct split){ 0 };
}

/* A link leads here when a new snapshot is taken. */
static void follow_link(struct pane *pane, const struct pane_link *link)
{
	close_pane(pane);
	pane_open(pane, link);
}

static void show_view(struct pane *pane, int view)
{
	close_pane(pane);
	pane_set_mode(pane, (size_t)view);
}

static void ask(const struct pane *pane, struct question *question)
{
	question->query.filter.marker = NULL;
	question->query.snapshot = 0;
	question->second_view = pane->mode == DRAWS ? &view_shaders : NULL;
	/* A snapshot that was just requested is later than any selected time. */
	if (session_state(pane->session) == RUN_COLLECTING)
		question->query.to_ns = FOREVER;
}

/* Returns the snapshot that a row is part of. */
static struct snapshot snapshot_of(const struct pane *pane, const ROW *row, struct table *notes)
{
	struct snapshot snapshot;
	struct query query = pane->answer->question.query;
	query.snapshot = row->frame;
	snapshot_find(pane->store, &query, &snapshot, notes);
	return snapshot;
}

/* Returns the texture to show for a row, or UNKNOWN if its target is shown. */
static int64_t chosen_texture(const struct pane *pane, const ROW *row)
{
	struct split *split = pane->state;
	const char *list = text_or_empty(row->textures);
	char item[24] = "";
	int64_t texture;
	for (size_t i = 0; i < split->texture_choice; i++)
		if (!text_split(&list, ",", item, sizeof(item)))
			split->texture_choice = 0;
	return pane->mode == TEXTURES          ? row->texture
	       : parse_integer(item, &texture) ? texture
					       : UNKNOWN;
}

static void load_picture(const struct pane *pane, const struct snapshot *snapshot, const ROW *row)
{
	struct split *split = pane->state;
	int64_t texture = chosen_texture(pane, row);
	int64_t draw = row->draw + MAX(row->draws - 1, 0);
	if (picture_of_texture(snapshot, texture, split->level, draw) == snapshot->parts.count)
		split->level = 0;
	pixels_read(snapshot,
		    texture == UNKNOWN ? picture_after_draw(snapshot, draw)
				       : picture_of_texture(snapshot, texture, split->level, draw),
		    &split->picture.pixels);
	picture_update(&split->picture);
	split->title = texture == UNKNOWN ? label_printf("After draw %" PRId64, draw)
					  : label_printf("Texture %" PRId64 ", level %" PRId64,
							 texture, split->level);
}

static void follow_row(struct pane *pane)
{
	struct split *split = pane->state;
	const ROW *row = pane_row(pane);
	uint64_t key = row ? hash_text(hash_bytes(pane->mode, row, offsetof(ROW, call)),
				       row->id ? row->id : row->stage)
			   : 0;
	if (key == split->row_key)
		return;
	split->row_key = key;
	split->texture_choice = 0;
	split->level = 0;
	lines_free(&split->lines);
	pixels_free(&split->picture.pixels);
	if (!row) {
		split->focus = ON_LIST;
		return;
	}
	SCOPED(table_free) struct table notes = { 0 };
	SCOPED_VEC struct snapshot snapshot = snapshot_of(pane, row, &notes);
	if (pane->mode == DRAWS)
		draw_lines_of_draw(&snapshot, row, &pane->answer->second, &notes, &split->lines);
	if (pane->mode == SHADERS)
		draw_lines_of_shader(row, &split->lines);
	else
		load_picture(pane, &snapshot, row);
}

/* On a small screen only the part with the focus is shown. A picture then has the whole pane. */
static void divide(const struct pane *pane, struct rect area)
{
	struct split *split = pane->state;
	split->list = split->text = split->preview = (struct rect){ 0 };
	if (split->focus == ON_PICTURE) {
		split->preview = area;
		return;
	}
	bool has_preview = pane_row(pane) && pane->mode != SHADERS && area.height >= LOWEST_SPLIT;
	struct rect top = rect_take_rows(&area, has_preview ? area.height / 2 : area.height);
	split->preview = area;
	if (!split->lines.all.count || top.width < NARROWEST_SPLIT) {
		*(split->focus == ON_TEXT ? &split->text : &split->list) = top;
		return;
	}
	int width = top.width * 11 / 20;
	split->list = (struct rect){ top.y, top.x, top.height, width };
	split->text = (struct rect){ top.y, top.x + width + 1, top.height, top.width - width - 1 };
}

static struct lines_window text_window(struct pane *pane)
{
	struct split *split = pane->state;
	return (struct lines_window){ &pane->ui->canvas, split->text, &split->scroll, "",
				      split->focus == ON_TEXT ? pane->selection->search : "" };
}

static void draw_preview(struct pane *pane)
{
	struct split *split = pane->state;
	struct picture *picture = &split->picture;
	struct rect area = split->preview;
	struct pen pen = pen_at(&pane->ui->canvas, rect_take_rows(&area, 1), 0);
	SCOPED(buffer_free) struct buffer text = { 0 };
	pen.background = split->focus == ON_PICTURE && pane->has_focus ? ON_SELECTED : ON_HEADING;
	pen_clear(pen);
	pen_printf(&pen, BOLD, " %s", split->title.text);
	if (picture->pixels.width) {
		buffer_printf(&text, ", %dx%d; ", picture->pixels.width, picture->pixels.height);
		picture_describe(picture, &text);
	}
	pen_put(&pen, PLAIN, text.size ? text.data : ": the snapshot has no picture of this.");
	picture_draw(picture, pane->ui, area, split->focus == ON_PICTURE || picture->zoom);
}

static void draw(struct pane *pane, struct rect area)
{
	struct split *split = pane->state;
	follow_row(pane);
	divide(pane, area);
	if (!pane_row(pane))
		pane_draw(pane, area);
	else if (split->list.height)
		grid_draw(&pane->grid, &pane->ui->canvas, split->list,
			  pane->has_focus && split->focus == ON_LIST);
	for (int row = 0; split->list.height && row < split->text.height; row++) {
		struct pen pen =
			pen_at(&pane->ui->canvas,
			       (struct rect){ area.y, split->text.x - 1, area.height, 1 }, row);
		pen_glyph(&pen, split->focus == ON_TEXT ? ACCENT | BOLD : BORDER,
			  split->focus == ON_TEXT ? "┃" : "│", split->focus == ON_TEXT ? "#" : "|");
	}
	if (split->text.height)
		lines_draw(&split->lines, text_window(pane));
	split->picture.area = (struct rect){ 0 };
	if (split->preview.height)
		draw_preview(pane);
}

/* For a draw, this is its fragment shader, or else whichever it has. */
static const ROW *shader_to_edit(const struct pane *pane, const ROW *row)
{
	const ROW *found = pane->mode == SHADERS ? row : NULL;
	EACH_ROW(ROW, shader, &pane->answer->second)
		if (pane->mode == DRAWS && shader->program == row->program &&
		    (!found || strcmp(text_or_empty(shader->stage), "frag") == 0))
			found = shader;
	return found;
}

static void choose_picture(struct pane *pane, const ROW *row, enum action action)
{
	struct split *split = pane->state;
	SCOPED_VEC struct snapshot snapshot = snapshot_of(pane, row, NULL);
	split->texture_choice += action == ACTION_NEXT_PICTURE;
	split->level = action == ACTION_NEXT_LEVEL ? split->level + 1 : 0;
	load_picture(pane, &snapshot, row);
}

static bool act_on_focus(struct pane *pane, enum action action)
{
	struct split *split = pane->state;
	bool zooms = action == ACTION_ZOOM_IN || action == ACTION_ZOOM_OUT;
	if (split->focus == ON_PICTURE || zooms)
		return picture_act(&split->picture, action);
	if (split->focus == ON_TEXT)
		return list_scroll(&split->scroll, action);
	return grid_act(&pane->grid, action, split->list.width);
}

static bool act(struct pane *pane, enum action action)
{
	struct split *split = pane->state;
	const ROW *row = pane_row(pane);
	follow_row(pane);
	if (action == ACTION_TREE) {
		show_view(pane, (int)((pane->mode + 1) % COUNT_OF(tables)));
	} else if (!row) {
		return pane_act(pane, action);
	} else if (action == ACTION_ENTER) {
		split->focus = split->focus == ON_LIST && split->lines.all.count ? ON_TEXT
			       : split->focus != ON_PICTURE && split->picture.pixels.width
				       ? ON_PICTURE
				       : ON_LIST;
	} else if (action == ACTION_BACK && split->focus != ON_LIST) {
		split->focus = ON_LIST;
	} else if (action == ACTION_EDIT_SHADER) {
		const ROW *shader = shader_to_edit(pane, row);
		pane->request.shader = shader ? (struct shader_text){ shader->id, shader->source }
					      : (struct shader_text){ 0 };
	} else if ((action == ACTION_NEXT_PICTURE || action == ACTION_NEXT_LEVEL) &&
		   pane->mode != SHADERS) {
		choose_picture(pane, row, action);
	} else {
		return act_on_focus(pane, action);
	}
	return true;
}

static bool find(struct pane *pane, int direction)
{
	struct split *split = pane->state;
	return split->focus == ON_TEXT ? lines_find(&split->lines, text_window(pane), direction)
				       : pane_find(pane, direction);
}

static bool click(struct pane *pane, int row, int x)
{
	struct split *split = pane->state;
	if (rect_has(split->list, pane->area.y + row, pane->area.x + x) && pane_row(pane)) {
		split->focus = ON_LIST;
		grid_click(&pane->grid, row, x, split->list.width);
	} else if (rect_has(split->text, pane->area.y + row, pane->area.x + x)) {
		split->focus = ON_TEXT;
	}
	picture_point(&split->picture, pane->area.y + row, pane->area.x + x, true);
	return false;
}

static void hover(struct pane *pane, int row, int x)
{
	picture_point(&((struct split *)pane->state)->picture, pane->area.y + row, pane->area.x + x,
		      false);
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const struct split *split = pane->state;
	const struct ui *ui = pane->ui;
	const ROW *row = pane_row(pane);
	if (pane->mode == SHADERS)
		buffer_add_text(out, "The counts are static: of the code, and not of a run");
	else if (split->picture.pixels.width)
		buffer_printf(out, "%s and %s zoom", ui_key(ui, ACTION_ZOOM_IN).text,
			      ui_key(ui, ACTION_ZOOM_OUT).text);
	if (split->picture.pixels.width && row && row->textures)
		buffer_printf(out, ", %s shows its textures", ui_key(ui, ACTION_NEXT_PICTURE).text);
	if (split->picture.pixels.width && (pane->mode == TEXTURES || split->texture_choice))
		buffer_printf(out, ", %s shows the next mip level",
			      ui_key(ui, ACTION_NEXT_LEVEL).text);
}

static void caption(const struct pane *pane, struct pen *pen)
{
	const ROW *row = pane->grid.table ? table_row(pane->grid.table, 0) : NULL;
	if (row)
		pen_printf(pen, WARNING, ", frame %jd", (intmax_t)row->frame);
}

const struct pane_type pane_snapshot = {
	TAB_GRAPHICS,
	{ "Snapshot", "Textures", "Shaders", "By pass" },
	PANE_TABLES(tables),
	sizeof(struct split),
	.needs_track = track_has_snapshots,
	.advice = "To take a snapshot of a frame, launch the program with --preset gpu, "
		  "and use the action \"snapshot\", or add --snapshot FRAME.",
	.enter = "next part",
	.hints = { { ACTION_EDIT_SHADER, "edit shader" }, { ACTION_SNAPSHOT, "snapshot" } },
	.fills_screen = true,
	.show_view = show_view,
	.close = close_pane,
	.open = follow_link,
	.ask = ask,
	.draw = draw,
	.act = act,
	.find = find,
	.click = click,
	.hover = hover,
	.describe = describe,
	.caption = caption,
};
