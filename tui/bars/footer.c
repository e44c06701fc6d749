/* Fits the function keys and the hints to the width of the screen. */
#include "tui/bars/footer.h"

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

static void draw_keys(struct pen pen, struct ui *ui, const struct viewport *view)
{
	int width = pen_room(&pen);
	int gap = width >= 100 ? MIN((width - 92) / (int)COUNT_OF(bar), 4) : 0;
	for (size_t i = 0; i < COUNT_OF(bar); i++) {
		enum action action = bar[i].action;
		/*
		 * On a narrow screen the shortest key is shown, and room is always kept for Quit.
		 */
		struct label key = keymap_keys(&ui->keymap, action, width < 76);
		key.text[strcspn(key.text, " ")] = '\0';
		const char *label = width >= 100 ? bar[i].wide_label : bar[i].label;
		if (action == ACTION_PAUSE && view->live)
			label = width > 80 ? "Pause" : "Hold";
		int needed = (int)(strlen(key.text) + strlen(label)) + 2;
		if (!key.text[0] || (action == ACTION_PAUSE && view->run_has_ended) ||
		    (action != ACTION_QUIT && needed + 7 > pen_room(&pen)))
			continue;
		struct pen cell = pen_take(&pen, needed + gap);
		ui_add_button(ui, cell, (struct button){ .action = action });
		pen_put(&cell, ACCENT | BOLD, key.text);
		pen_printf(&cell, PLAIN, " %s", label);
	}
}

static void put_hint(struct pen *pen, struct ui *ui, const struct hint *hint)
{
	struct label key = ui_key(ui, hint->action);
	struct pen part = *pen;
	part.x = pen->end - (int)(strlen(key.text) + strlen(hint->text)) - 2;
	if (!key.text[0] || part.x - 2 < pen->x)
		return;
	pen->end = part.x - 1;
	ui_add_button(ui, part, (struct button){ .action = hint->action });
	pen_put(&part, ACCENT, key.text);
	pen_printf(&part, DIM, " %s", hint->text);
}

void footer_draw(struct ui *ui, struct rect area, const struct viewport *view,
		 const char *description, const struct hint *hints)
{
	const struct prompt *prompt = &ui->prompt;
	bool asks = prompt->label && prompt->is_question;
	const char *message = asks ? prompt->text : ui->message.text;
	unsigned style = asks || ui->message_is_warning ? WARNING | BOLD : GOOD;
	struct pen pen = pen_at(&ui->canvas, area, 0);
	struct rect text = { area.y, area.x + 1, area.height, area.width - 2 };
	bool covers_keys = asks || canvas_width(&ui->canvas, message) > text.width;
	if (prompt->label && !asks) {
		prompt_draw(prompt, pen);
		rect_take_rows(&text, 1);
		covers_keys = canvas_put_wrapped(&ui->canvas, text, WARNING, message) > 0;
	} else if (covers_keys) {
		canvas_put_wrapped(&ui->canvas, text, style, message);
	} else {
		pen_take(&pen, 1);
		pen_put(&pen, *message ? style : PLAIN, *message ? message : description);
		for (; hints->text; hints++)
			put_hint(&pen, ui, hints);
	}
	if (!covers_keys)
		draw_keys(pen_at(&ui->canvas, area, 1), ui, view);
}
