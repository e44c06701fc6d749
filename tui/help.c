/* The help screen, from the table of actions. */
#include "tui/screen.h"

#define COLUMN_WIDTH 62
#define KEYS_WIDTH 15

struct line {
	const char *keys; /* NULL for a heading */
	const char *text; /* NULL for a blank line */
	struct label bound;
};

static const struct line introduction[] = {
	{ NULL, "Start here", { "" } },
	{ "", "Each lane is time, and the pane below describes what is in", { "" } },
	{ "", "sight. Select a range, and it describes that alone.", { "" } },
	{ "Mouse", "Click selects, drag sets a range, wheel scrolls", { "" } },
	{ "~ ? !", "Estimated; not collected; lost. See Notes.", { "" } },
	{ "_ 1..9 #", "A level, or the share of a cell that ran", { "" } },
};

static const char *heading_before(enum action action)
{
	static const char *const headings[ACTION_COUNT] = { [ACTION_LEFT] = "Time",
							    [ACTION_UP] = "Rows",
							    [ACTION_FOCUS] = "Panes",
							    [ACTION_COLLECT] = "Program" };
	return headings[action];
}

static int gather(const struct screen *screen, struct line *lines)
{
	int count = 0;
	for (size_t i = 0; i < COUNT_OF(introduction); i++)
		lines[count++] = introduction[i];
	for (enum action action = 0; action < ACTION_COUNT; action++) {
		if (heading_before(action)) {
			lines[count++] = (struct line){ 0 };
			lines[count++] = (struct line){ .text = heading_before(action) };
		}
		if (action_options[action].help[0])
			lines[count++] =
				(struct line){ "", action_options[action].help,
					       keymap_keys(&screen->keymap, action, false) };
	}
	return count;
}

static void draw_line(struct pen pen, const struct line *line)
{
	if (!line->text)
		return;
	pen_put(&pen, PLAIN, line->keys ? "  " : " ");
	const char *keys = line->keys && !line->keys[0] ? line->bound.text : line->keys;
	if (keys && keys[0]) {
		struct pen part = pen_take(&pen, KEYS_WIDTH);
		pen_put(&part, ACCENT, keys);
	}
	pen_fit(&pen, line->keys ? PLAIN : BOLD, line->text);
}

static void draw(struct screen *screen, struct rect area)
{
	struct line lines[COUNT_OF(introduction) + 3 * ACTION_COUNT];
	int count = gather(screen, lines);
	int columns = CLAMP((area.width + 4) / COLUMN_WIDTH, 1, 3);
	int rows = (count + columns - 1) / columns;
	struct list *list = &screen->overlay_list;
	list_fit(list, rows, area.height - 1);

	struct pen pen = pen_at(&screen->canvas, area, 0);
	pen_put(&pen, ACCENT | SOLID, " Help ");
	if (list->top + list->height < rows)
		pen_put_last(&pen, DIM, " more below ");
	pen_fill(&pen, FRAME, "─", "-");
	for (int row = list->top; row < MIN(rows, list->top + list->height); row++) {
		pen = pen_at(&screen->canvas, area, row - list->top + 1);
		for (int i = row; i < count; i += rows)
			draw_line(pen_take(&pen, area.width / columns), &lines[i]);
	}
}

static void act(struct screen *screen, enum action action)
{
	list_scroll(&screen->overlay_list, action == ACTION_TAG ? ACTION_PAGE_DOWN : action);
}

const struct overlay overlay_help = { draw, act };
