/* Creates the panes, and lists the views of each tab. */
#include "tui/tabs.h"

#include "tui/pane_list.h"

#define PANE_ADDRESS(name) &name,
static const struct pane_type *const types[] = { PANES(PANE_ADDRESS) };
#define PANE_COUNT COUNT_OF(types)

struct tabs {
	struct pane panes[PANE_COUNT];
	struct pane *last_shown[TAB_COUNT];
	uint32_t newest_track; /* The id of the newest track that tabs_update has seen. */
};

struct tabs *tabs_new(const struct pane *shared)
{
	struct tabs *tabs = calloc(1, sizeof(*tabs));
	for (size_t i = 0; tabs && i < PANE_COUNT; i++) {
		struct pane *pane = &tabs->panes[i];
		*pane = *shared;
		pane->type = types[i];
		pane->has_data = !types[i]->needs_track;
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

struct pane *tabs_pane(struct tabs *tabs, const struct pane_type *type)
{
	struct pane *pane = tabs->panes;
	while (pane->type != type)
		pane++;
	return pane;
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
			if (strcmp(types[i]->tables[mode].view->name, view->name) == 0)
				return types[i];
	return NULL;
}

void tabs_update(struct tabs *tabs, const struct store *store)
{
	for (size_t at = store->tracks.count;
	     at && store->tracks.items[at - 1]->def.id > tabs->newest_track; at--)
		for (struct pane *pane = tabs->panes; pane < tabs->panes + PANE_COUNT; pane++)
			pane->has_data = pane->has_data ||
					 pane->type->needs_track(store->tracks.items[at - 1]);
	if (store->tracks.count)
		tabs->newest_track = (*VEC_LAST(&store->tracks))->def.id;
}

bool tabs_has_data(const struct tabs *tabs, enum tab tab)
{
	for (size_t i = 0; i < PANE_COUNT; i++)
		if (types[i]->tab == tab && tabs->panes[i].has_data)
			return true;
	return false;
}

/* The first tab always opens with the findings. */
void tabs_remember(struct tabs *tabs, struct pane *pane)
{
	if (pane->type->tab != TAB_FINDINGS)
		tabs->last_shown[pane->type->tab] = pane;
}

struct pane *tabs_open(struct tabs *tabs, enum tab tab)
{
	struct pane *pane = tabs->panes;
	while (pane->type->tab != tab || (!pane->has_data && tabs_has_data(tabs, tab)))
		pane++;
	return tabs->last_shown[tab] ? tabs->last_shown[tab] : pane;
}

int tabs_views(struct tabs *tabs, enum tab tab, struct tab_view entries[MOST_TAB_VIEWS])
{
	int count = 0;
	for (struct pane *pane = tabs->panes; pane < tabs->panes + PANE_COUNT; pane++)
		for (int view = 0; pane->type->tab == tab && view < MOST_VIEWS; view++)
			if (count < MOST_TAB_VIEWS && pane_offers_view(pane, view))
				entries[count++] = (struct tab_view){ pane, view };
	return count;
}
