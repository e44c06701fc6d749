/* Lays out the introduction and the table of actions in up to three columns. */
#include "tui/overlays/help.h"

#define COLUMN_WIDTH 62
#define KEYS_WIDTH 15

struct line {
	struct label keys; /* If this is empty, the text starts further left. */
	const char *text;  /* NULL for a blank line. */
	bool is_heading;
};

static const struct line introduction[] = {
	{ { "" }, "Start here", true },
	{ { "" }, "Time runs along each lane. The pane below describes the", false },
	{ { "" }, "visible time, or only the range that you have selected.", false },
	{ { "Mouse" }, "Click to choose, and again to open", false },
	{ { " " }, "Drag a range or the divider; use the wheel", false },
	{ { "~ ? !" }, "Estimated, not collected, lost; see Notes", false },
	{ { "_ 1..9 #" }, "A level, or the share of time running", false },
};

/* Each heading comes before the action that it is listed with. */
static const char *const headings[ACTION_COUNT] = { [ACTION_LEFT] = "Time",
						    [ACTION_UP] = "Rows",
						    [ACTION_FOCUS] = "Panes",
						    [ACTION_COLLECT] = "Program" };

static int list_lines(const struct keymap *keymap, struct line *lines)
{
	int count = 0;
	for (size_t i = 0; i < COUNT_OF(introduction); i++)
		lines[count++] = introduction[i];
	for (enum action action = 0; action < ACTION_COUNT; action++) {
		if (headings[action]) {
			lines[count++] = (struct line){ 0 };
			lines[count++] = (struct line){ { "" }, headings[action], true };
		}
		lines[count++] = (struct line){ keymap_keys(keymap, action, false),
						action_options[action].help, false };
	}
	return count;
}

static void draw_line(struct pen pen, const struct line *line)
{
	if (!line->text)
		return;
	pen_put(&pen, PLAIN, line->is_heading ? " " : "  ");
	struct pen keys = pen_take(&pen, line->keys.text[0] ? KEYS_WIDTH : 0);
	pen_put(&keys, ACCENT, line->keys.text);
	pen_put(&pen, line->is_heading ? BOLD : PLAIN, line->text);
}

void help_draw(struct ui *ui, struct list *list, struct rect area)
{
	struct line lines[COUNT_OF(introduction) + 3 * ACTION_COUNT];
	int count = list_lines(&ui->keymap, lines);
	int columns = CLAMP((area.width + 4) / COLUMN_WIDTH, 1, 3);
	int rows = (count + columns - 1) / columns;
	list_fit(list, rows, area.height - 1);

	struct pen pen = pen_at(&ui->canvas, area, 0);
	pen_put(&pen, ACCENT | SOLID, " Help ");
	if (list->top + list->height < rows)
		pen_put_right(&pen, DIM, " more below ");
	pen_fill(&pen, BORDER, "─", "-");
	for (int row = list->top; row < MIN(rows, list->top + list->height); row++) {
		pen = pen_at(&ui->canvas, area, row - list->top + 1);
		for (int i = row; i < count; i += rows)
			draw_line(pen_take(&pen, area.width / columns), &lines[i]);
	}
}
