/* Filters the table of actions by the words that were typed, and draws the rest. */
#include "tui/overlays/action_list.h"

#include "base/text.h"

#define KEYS_WIDTH 15
#define HELP_WIDTH 46

static bool matches(const struct keymap *keymap, enum action action, const char *typed)
{
	const struct lanetop_option *option = &action_options[action];
	char word[TYPED_BYTES];
	while (text_split(&typed, " ", word, sizeof(word)))
		if (!strcasestr(option->help, word) && !strcasestr(option->name, word) &&
		    !text_list_has(keymap_keys(keymap, action, false).text, " ", word))
			return false;
	return true;
}

enum action action_list_at(const struct keymap *keymap, const char *typed, int row)
{
	enum action action = 0;
	while (action < ACTION_COUNT && (!matches(keymap, action, typed) || row--))
		action++;
	return action;
}

void action_list_draw(struct ui *ui, const char *typed, struct list *list, struct rect area)
{
	int count = 0;
	for (enum action action = 0; action < ACTION_COUNT; action++)
		count += matches(&ui->keymap, action, typed);
	list_fit(list, count, area.height - 1);
	struct pen pen = pen_at(&ui->canvas, area, 0);
	pen_put(&pen, ACCENT | SOLID, " Actions ");
	pen_put(&pen, DIM,
		count ? " Type to search; Enter runs the chosen one " : " No action matches ");
	pen_fill(&pen, BORDER, "─", "-");
	for (int row = list->top; row < MIN(count, list->top + list->height); row++) {
		enum action action = action_list_at(&ui->keymap, typed, row);
		pen = pen_at(&ui->canvas, area, row - list->top + 1);
		pen.background = row == list->row ? ON_SELECTED : 0;
		pen_clear(pen);
		pen_put(&pen, BOLD, pen.background ? "> " : "  ");
		struct pen keys = pen_take(&pen, KEYS_WIDTH);
		struct pen help = pen_take(&pen, HELP_WIDTH);
		pen_put(&keys, ACCENT, keymap_keys(&ui->keymap, action, false).text);
		pen_put(&help, PLAIN, action_options[action].help);
		if (pen_room(&pen) >= (int)strlen(action_options[action].name))
			pen_put(&pen, DIM, action_options[action].name);
	}
}
