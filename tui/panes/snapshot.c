/*
 * The Snapshot pane: the draw calls or the textures of one rendered frame. Enter shows a draw
 * call's shaders, or a texture's pixels.
 */
#include "views/graphics/snapshot.h"

#include "tui/panes/pane.h"
#include "tui/widgets/picture.h"
#include "views/graphics/draws.h"

#define ROW struct snapshot_row

enum {
	DRAWS,
	TEXTURES
};

static const struct grid_column draw_columns[] = {
	{ AT(draw), "#", 4, .style = DIM },
	{ AT(call), "CALL", 14, .stretch = 2 },
	{ AT(mode), "MODE", 10, 1, 110, .style = DIM },
	{ AT(vertices), "VERTICES", 8, .style = PLAIN },
	{ AT(indices), "INDICES", 7, .min_screen_width = 60 },
	{ AT(gpu_ns), "GPU", 7, .min_screen_width = 50, .style = BOLD },
	{ AT(vertex_invocations), "VS RUNS", 8, .min_screen_width = 120 },
	{ AT(fragment_invocations), "FS RUNS", 8, .min_screen_width = 100 },
	{ AT(program), "PROGRAM", 7, .min_screen_width = 70 },
	{ AT(framebuffer), "TARGET", 6, .min_screen_width = 80 },
	{ AT(textures), "TEXTURES", 8, 1, 80, .style = PLAIN },
};

static const struct grid_column texture_columns[] = {
	{ AT(texture), "TEXTURE", 7, .style = BOLD },
	{ AT(width), "WIDTH", 6, .style = PLAIN },
	{ AT(height), "HEIGHT", 6, .style = PLAIN },
	{ AT(levels), "LEVELS", 6, .min_screen_width = 50 },
	{ AT(format), "FORMAT", 12, .stretch = 1 },
	{ AT(target), "KIND", 12, 1, 70, .style = DIM },
};

static const struct grid_format tables[] = {
	[DRAWS] = { &view_draws, GRID_COLUMNS(draw_columns),
		    .empty_text = "That frame drew nothing." },
	[TEXTURES] = { &view_textures, GRID_COLUMNS(texture_columns),
		       .empty_text = "That frame used no texture." },
};

/* The pane's state is a picture. While that is open, it is shown in place of the grid. */
static void close_pane(struct pane *pane)
{
	picture_close(pane->state);
	pane_close_page(pane);
}

/* A link leads here when a new snapshot is taken, so an open texture or shader is out of date. */
static void follow_link(struct pane *pane, const struct pane_link *link)
{
	(void)link;
	close_pane(pane);
}

static void show_view(struct pane *pane, int view)
{
	picture_close(pane->state);
	pane_set_mode(pane, (size_t)view);
}

static void ask(const struct pane *pane, struct question *question)
{
	question->query.filter.marker = NULL;
	question->query.snapshot = 0;
	/* A snapshot that was just requested is later than any selected time. */
	if (session_state(pane->session) == RUN_COLLECTING)
		question->query.to_ns = FOREVER;
}

/* Returns the snapshot that a row is part of. */
static struct snapshot snapshot_of(const struct pane *pane, const ROW *row)
{
	struct snapshot snapshot;
	struct query query = pane->answer->question.query;
	query.snapshot = row->frame;
	snapshot_find(pane->store, &query, &snapshot, NULL);
	return snapshot;
}

static void add_source(const struct snapshot *snapshot, size_t index, struct lines *lines)
{
	SCOPED(buffer_free) struct buffer source = { 0 };
	lines_add(lines, ACCENT | BOLD, "The %s shader",
		  part_text(snapshot->parts.items[index], "stage").text);
	snapshot_content(snapshot, index, &source);
	lines_add_text(lines, &source, 4);
}

static void open_call(struct pane *pane, const ROW *row)
{
	SCOPED_VEC struct snapshot snapshot = snapshot_of(pane, row);
	struct lines *lines = &pane->page.lines;
	SNAPSHOT_EACH(index, &snapshot, "array") {
		const char *part = snapshot.parts.items[index];
		if (part_number(part, "draw") == row->draw)
			lines_add(lines, DIM, "%s: %s of %s x %s", part_text(part, "name").text,
				  part_text(part, "count").text, part_text(part, "components").text,
				  part_text(part, "type").text);
	}
	size_t before = lines->all.count;
	SNAPSHOT_EACH(index, &snapshot, "shader")
		if (part_number(snapshot.parts.items[index], "program") == row->program)
			add_source(&snapshot, index, lines);
	if (lines->all.count == before)
		lines_add(lines, DIM, "This call has no shaders, or they were loaded as a binary.");
}

static void draw(struct pane *pane, struct rect area)
{
	struct picture *picture = pane->state;
	if (picture->width)
		picture_draw(picture, &pane->ui->canvas, area);
	else
		pane_draw(pane, area);
}

static void open_texture(struct pane *pane, const ROW *row)
{
	SCOPED_VEC struct snapshot snapshot = snapshot_of(pane, row);
	struct picture *picture = pane->state;
	SNAPSHOT_EACH(index, &snapshot, "texture") {
		const char *part = snapshot.parts.items[index];
		if (part_number(part, "texture") == row->texture &&
		    snapshot_pixels(&snapshot, index, &picture->pixels)) {
			picture->width = (int)part_number(part, "width");
			picture->height = (int)part_number(part, "height");
			picture->x = picture->width / 2;
			picture->y = picture->height / 2;
			break;
		}
	}
	if (!picture->width)
		ui_warn(pane->ui, "OpenGL did not provide this texture's pixels.");
}

static bool act(struct pane *pane, enum action action)
{
	struct picture *picture = pane->state;
	const ROW *row = pane_row(pane);
	if (action == ACTION_BACK && picture->width) {
		picture_close(picture);
	} else if (picture->width && action != ACTION_TREE) {
		return picture_act(picture, action);
	} else if (action == ACTION_ENTER && row && !pane->page.lines.all.count) {
		(pane->mode == TEXTURES ? open_texture : open_call)(pane, row);
	} else {
		return pane_act(pane, action);
	}
	return true;
}

static bool click(struct pane *pane, int row, int x)
{
	return !((const struct picture *)pane->state)->width && pane_click(pane, row, x);
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const struct picture *picture = pane->state;
	if (picture->width) {
		picture_describe(picture, out);
		buffer_printf(out, "; %s and %s zoom", ui_key(pane->ui, ACTION_ZOOM_IN).text,
			      ui_key(pane->ui, ACTION_ZOOM_OUT).text);
	} else if (!pane->page.lines.all.count) {
		buffer_printf(out, "%s shows this row's %s, and %s lists the %s",
			      ui_key(pane->ui, ACTION_ENTER).text,
			      pane->mode == DRAWS ? "shaders" : "pixels",
			      ui_key(pane->ui, ACTION_TREE).text,
			      pane->mode == DRAWS ? "textures" : "draws");
	}
}

static void caption(const struct pane *pane, struct pen *pen)
{
	const ROW *row = pane->grid.table ? table_row(pane->grid.table, 0) : NULL;
	if (row)
		pen_printf(pen, WARNING, ", frame %jd", (intmax_t)row->frame);
}

const struct pane_type pane_snapshot = {
	TAB_GRAPHICS,
	{ "Snapshot", "Textures" },
	PANE_TABLES(tables),
	sizeof(struct picture),
	.needs_track = track_has_snapshots,
	.advice = "To take a snapshot of an OpenGL frame, launch the program with --preset gpu, "
		  "and use the action \"snapshot\", or add --snapshot FRAME.",
	.hints = { { ACTION_SNAPSHOT, "snapshot" } },
	.show_view = show_view,
	.close = close_pane,
	.open = follow_link,
	.ask = ask,
	.draw = draw,
	.act = act,
	.click = click,
	.describe = describe,
	.caption = caption,
};
