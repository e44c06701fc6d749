/* Creates the panes, and fits their tabs on one line. */
#include "tui/tabs.h"

#include "query/tracks.h"
#include "tui/pane_list.h"

#define PANE_ADDRESS(name) &name,
static const struct pane_type *const types[] = { PANES(PANE_ADDRESS) };
#define PANE_COUNT COUNT_OF(types)

struct tabs {
	struct pane panes[PANE_COUNT];
	struct pane *current;
	int ends[PANE_COUNT]; /* The column after each tab as last drawn, or 0 if it was hidden. */
};

struct tabs *tabs_new(const struct pane *shared)
{
	struct tabs *tabs = calloc(1, sizeof(*tabs));
	for (size_t i = 0; tabs && i < PANE_COUNT; i++) {
		struct pane *pane = &tabs->panes[i];
		*pane = *shared;
		pane->type = types[i];
		pane->state = calloc(1, MAX(types[i]->state_bytes, 1));
		if (!pane->state) {
			tabs_free(tabs);
			return NULL;
		}
	}
	return tabs;
}

void tabs_free(struct tabs *tabs)
{
	for (size_t i = 0; tabs && i < PANE_COUNT; i++) {
		struct pane *pane = &tabs->panes[i];
		if (pane->state && pane->type->close)
			pane->type->close(pane);
		pane_close_page(pane);
		map_free(&pane->grid.folds);
		free(pane->state);
	}
	free(tabs);
}

struct pane *tabs_current(struct tabs *tabs)
{
	return tabs->current;
}

void tabs_select(struct tabs *tabs, const struct pane_type *type)
{
	for (size_t i = 0; i < PANE_COUNT; i++)
		if (types[i] == type)
			tabs->current = &tabs->panes[i];
}

void tabs_poll(struct tabs *tabs)
{
	for (size_t i = 0; i < PANE_COUNT; i++)
		if (types[i]->poll)
			types[i]->poll(&tabs->panes[i]);
}

void tabs_reset_sorting(struct tabs *tabs)
{
	for (size_t i = 0; i < PANE_COUNT; i++) {
		tabs->panes[i].grid.sort = 0;
		tabs->panes[i].grid.inverted = false;
	}
}

const struct pane_type *tabs_for_view(const struct view *view)
{
	for (size_t i = 0; i < PANE_COUNT; i++)
		for (size_t mode = 0; mode < types[i]->table_count; mode++)
			if (types[i]->tables[mode].view == view)
				return types[i];
	return NULL;
}

/* Lists the panes that have a tab at the moment, and returns how many there are. */
static int list_visible(const struct tabs *tabs, const struct pane **visible)
{
	int count = 0;
	for (const struct pane *pane = tabs->panes; pane < tabs->panes + PANE_COUNT; pane++)
		if (pane == tabs->current ||
		    (pane->type->needs_track
			     ? track_find(pane->store, pane->type->needs_track) != NULL
			     : !pane->is_hidden))
			visible[count++] = pane;
	return count;
}

const struct pane_type *tabs_for_action(struct tabs *tabs, enum action action)
{
	const struct pane *visible[PANE_COUNT];
	int count = list_visible(tabs, visible);
	int at = (int)action - ACTION_TAB_1;
	for (int i = 0; i < count && action < ACTION_TAB_1; i++)
		if (visible[i] == tabs->current)
			at = (i + count + (action == ACTION_NEXT_TAB ? 1 : -1)) % count;
	return at >= 0 && at < count ? visible[at]->type : NULL;
}

const struct pane_type *tabs_at(const struct tabs *tabs, int x)
{
	for (size_t i = 0; i < PANE_COUNT; i++)
		if (x < tabs->ends[i])
			return types[i];
	return NULL;
}

/* Ways to write the tabs that are not current, from the widest to the narrowest. */
enum tab_style {
	FULL_TITLE,
	LESS_SPACE,
	SHORT_TITLE,
	NO_SPACE_AFTER_KEY,
	ONLY_KEY
};

struct tab_text {
	struct label key, title;
	int width;
	bool warns;
};

/* The Notes tab has a key of its own in place of a digit, and shows how many notes there are. */
static struct tab_text text_of(const struct tabs *tabs, const struct pane *pane, int position,
			       enum tab_style style)
{
	bool is_notes = pane->type == &pane_notes;
	bool is_current = pane == tabs->current;
	bool is_full = is_current || style < SHORT_TITLE;
	size_t notes = is_notes ? pane->answer->summary.notes.count : 0;
	struct tab_text text = { .warns = notes > 0 };
	if (is_notes || position < 9)
		text.key = ui_key(pane->ui,
				  is_notes ? ACTION_NOTES : ACTION_TAB_1 + (enum action)position);
	if (is_current || style != ONLY_KEY || !text.key.text[0])
		text.title = label_printf(
			notes && is_full ? "%s%s (%zu)" : "%s%s",
			text.key.text[0] && (is_current || style < NO_SPACE_AFTER_KEY) ? " " : "",
			is_full ? pane->type->title : pane->type->short_title, notes);
	text.width = (int)(strlen(text.key.text) + strlen(text.title.text)) +
		     (is_current || style == FULL_TITLE ? 2 : 1);
	return text;
}

void tabs_draw(struct tabs *tabs, struct pen pen, bool has_focus)
{
	const struct pane *visible[PANE_COUNT];
	int count = list_visible(tabs, visible);
	enum tab_style style = FULL_TITLE;
	for (; style < ONLY_KEY; style++) {
		int needed = 0;
		for (int i = 0; i < count; i++)
			needed += text_of(tabs, visible[i], i, style).width;
		if (needed <= pen_room(&pen))
			break;
	}
	memset(tabs->ends, 0, sizeof(tabs->ends));
	for (int i = 0; i < count; i++) {
		struct tab_text text = text_of(tabs, visible[i], i, style);
		struct pen tab = pen_take(&pen, text.width);
		tabs->ends[visible[i] - tabs->panes] = tab.end;
		if (visible[i] == tabs->current) {
			pen_printf(&tab, ACCENT | (has_focus ? SOLID : BOLD), "[%s%s]",
				   text.key.text, text.title.text);
		} else {
			pen_printf(&tab, ACCENT, " %s", text.key.text);
			pen_put(&tab, text.warns ? WARNING : PLAIN, text.title.text);
		}
	}
	pen_take(&pen, 1);
	pen_fill(&pen, BORDER, "─", "-");
}
