/* Fits the titles of the tabs and of their views on their rows, without cutting any of them. */
#include "tui/tab_bar.h"

#include "tui/bars/caption.h"
#include "tui/pane_list.h"

static const char *const titles[TAB_COUNT] = { "Findings", "Functions", "Flame",
					       "Threads",  "Waits",     "Processes",
					       "Counters", "Graphics",  "Details" };

/* How the tabs are written. Each step leaves out more. */
enum spacing {
	WIDE,
	ONE_SPACE,
	NO_SPACE_AFTER_KEY
};

struct tab_text {
	struct label key, title;
	int width;
};

static struct tab_text text_of(const struct pane *shown, enum tab tab, enum spacing spacing,
			       bool has_title)
{
	bool is_current = tab == shown->type->tab;
	struct tab_text text = { .key = ui_key(shown->ui, ACTION_TAB_1 + (enum action)tab) };
	bool has_space = text.key.text[0] && (is_current || spacing < NO_SPACE_AFTER_KEY);
	if (has_title)
		text.title = label_printf("%s%s", has_space ? " " : "", titles[tab]);
	text.width = (int)(strlen(text.key.text) + strlen(text.title.text)) +
		     (is_current || spacing == WIDE ? 2 : 1);
	return text;
}

/*
 * Each step is narrower than the one before. After the spaces, the titles of the tabs without data
 * are left out, and then the others, each from the right.
 */
static int lay_out(const struct tabs *tabs, const struct pane *shown, int step,
		   struct tab_text *texts)
{
	enum spacing spacing = MIN(step, NO_SPACE_AFTER_KEY);
	int untitled = step - NO_SPACE_AFTER_KEY;
	int width = 0;
	for (int has_data = 0; has_data <= 1; has_data++)
		for (enum tab tab = TAB_COUNT; tab--;)
			if (tabs_has_data(tabs, tab) == has_data) {
				texts[tab] = text_of(shown, tab, spacing,
						     tab == shown->type->tab || untitled-- <= 0);
				width += texts[tab].width;
			}
	return width;
}

void tab_bar_draw(struct tabs *tabs, struct pen pen, const struct pane *shown)
{
	struct tab_text texts[TAB_COUNT];
	for (int step = 0; lay_out(tabs, shown, step, texts) > pen_room(&pen) &&
			   step < TAB_COUNT + NO_SPACE_AFTER_KEY;)
		step++;
	for (enum tab tab = 0; tab < TAB_COUNT; tab++) {
		struct pen part = pen_take(&pen, texts[tab].width);
		bool has_data = tabs_has_data(tabs, tab);
		ui_add_button(shown->ui, part,
			      (struct button){ .action = ACTION_TAB_1 + (enum action)tab });
		if (tab == shown->type->tab) {
			pen_printf(&part, ACCENT | (shown->has_focus ? SOLID : BOLD), "[%s%s]",
				   texts[tab].key.text, texts[tab].title.text);
		} else {
			pen_printf(&part, has_data ? ACCENT : DIM, " %s", texts[tab].key.text);
			pen_put(&part, has_data ? PLAIN : DIM, texts[tab].title.text);
		}
	}
	size_t notes = shown->answer->summary.notes.count;
	struct label text = label_printf(" %.8s %zu note%s ", ui_key(shown->ui, ACTION_NOTES).text,
					 notes, notes == 1 ? "" : "s");
	if (notes && (int)strlen(text.text) <= pen_room(&pen)) {
		struct pen part = pen;
		pen_put_right(&pen, WARNING, text.text);
		part.x = pen.end;
		ui_add_button(shown->ui, part, (struct button){ .action = ACTION_NOTES });
	}
}

static struct label title_of(const struct pane *shown, struct tab_view entry)
{
	size_t notes = entry.pane->type == &pane_notes ? shown->answer->summary.notes.count : 0;
	return label_printf(notes ? "%s (%zu)" : "%s", entry.pane->type->views[entry.view], notes);
}

void tab_bar_draw_views(struct tabs *tabs, struct pen pen, const struct pane *shown,
			bool is_working)
{
	struct tab_view entries[MOST_TAB_VIEWS];
	int count = tabs_views(tabs, shown->type->tab, entries);
	int needed = caption_width(shown, pen_room(&pen)) + 2;
	int first = 0;
	int current = 0;
	for (int i = 0; i < count; i++) {
		needed += (int)strlen(title_of(shown, entries[i]).text) + 2;
		if (entries[i].pane == shown && entries[i].view == pane_shown_view(shown))
			current = i;
	}
	/* The caption says what the figures are about, so the farthest views give way to it. */
	while (needed > pen_room(&pen) && first + 1 < count) {
		int dropped = current - first > count - 1 - current ? first++ : --count;
		needed -= (int)strlen(title_of(shown, entries[dropped]).text) + 2;
	}
	pen_take(&pen, 1);
	for (int i = first; i < count; i++) {
		bool is_current = i == current;
		struct label title = title_of(shown, entries[i]);
		struct pen part = pen_take(&pen, (int)strlen(title.text) + 2);
		ui_add_button(shown->ui, part,
			      (struct button){
				      .action = ACTION_COUNT, entries[i].pane, entries[i].view });
		if (is_current)
			pen_printf(&part, ACCENT | BOLD, "[%s]", title.text);
		else
			pen_printf(&part, entries[i].pane->has_data ? PLAIN : DIM, " %s",
				   title.text);
	}
	caption_draw(shown, pen, is_working);
}
