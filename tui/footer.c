/* Fits the function keys and the hints to the width of the screen. */
#include "tui/footer.h"

static const struct bar_key {
	enum action action;
	const char *label, *wide_label;
} bar[] = {
	{ ACTION_HELP, "Help", "Help" },        { ACTION_SETUP, "Setup", "Setup" },
	{ ACTION_FIND, "Find", "Find" },        { ACTION_FILTER, "Filter", "Filter" },
	{ ACTION_TREE, "Tree", "Tree" },        { ACTION_SORT, "Sort", "Sort" },
	{ ACTION_ZOOM_OUT, "Out", "Zoom out" }, { ACTION_ZOOM_IN, "In", "Zoom in" },
	{ ACTION_PAUSE, "Live", "Live" },       { ACTION_QUIT, "Quit", "Quit" },
};

struct key_bar footer_draw_keys(struct pen pen, const struct keymap *keymap, bool is_live)
{
	struct key_bar key_bar = { 0 };
	int width = pen_room(&pen);
	int gap = width >= 100 ? MIN((width - 92) / (int)COUNT_OF(bar), 4) : 0;
	for (size_t i = 0; i < COUNT_OF(bar); i++) {
		enum action action = bar[i].action;
		/*
		 * On a narrow screen the shortest key is shown, and room is always kept for Quit.
		 */
		struct label key = keymap_keys(keymap, action, width < 76);
		key.text[strcspn(key.text, " ")] = '\0';
		const char *label = width >= 100 ? bar[i].wide_label : bar[i].label;
		if (action == ACTION_PAUSE && is_live)
			label = width > 80 ? "Pause" : "Hold";
		int needed = (int)(strlen(key.text) + strlen(label)) + 2;
		if (!key.text[0] || (action != ACTION_QUIT && needed + 7 > pen_room(&pen)))
			continue;
		struct pen cell = pen_take(&pen, needed + gap);
		key_bar.ends[action] = cell.end;
		pen_put(&cell, ACCENT | BOLD, key.text);
		pen_printf(&cell, PLAIN, " %s", label);
	}
	return key_bar;
}

enum action footer_action_at(const struct key_bar *key_bar, int x)
{
	for (size_t i = 0; i < COUNT_OF(bar); i++)
		if (x < key_bar->ends[bar[i].action])
			return bar[i].action;
	return ACTION_COUNT;
}

static void put_hint(struct pen *pen, struct label key, const char *text)
{
	int width = (int)(strlen(key.text) + strlen(text)) + 4;
	if (!key.text[0] || width > pen_room(pen))
		return;
	pen_printf_right(pen, DIM, " %s ", text);
	pen_put_right(pen, ACCENT, key.text);
	pen_put_right(pen, DIM, "  ");
}

void footer_draw_status(struct pen pen, const struct ui *ui, const char *description,
			const struct hint *hints)
{
	const char *message = ui->message.text;
	if (ui->prompt.label) {
		prompt_draw(&ui->prompt, pen, *message ? BAD : PLAIN);
		return;
	}
	pen_put(&pen, PLAIN, " ");
	if (*message)
		pen_fit(&pen, ui->message_is_warning ? WARNING | BOLD : GOOD, message);
	else
		pen_fit(&pen, PLAIN, description);
	for (; hints->text; hints++)
		put_hint(&pen, ui_key(ui, hints->action), hints->text);
}
