/*
 * The Notes pane: what was lost, estimated or not permitted, how to fix that, and the facts about
 * the run.
 */
#include "tui/panes/pane.h"
#include "views/cpu/hotspots.h"

static void write_text(const struct pane *pane, struct lines *lines)
{
	const struct store *store = pane->store;
	VEC_EACH(note, &pane->answer->summary.notes)
		lines_add(lines, PLAIN, "* %s", *note);
	VEC_EACH(note, &store->notes)
		if (strcmp(store_string(store, note->role), LANETOP_ROLE_COUNTERS) == 0)
			lines_add(lines, PLAIN, "* %s", store_string(store, note->text));
	if (!lines->all.count)
		lines_add(lines, DIM, "Nothing in this time was lost, estimated or refused.");
	lines_add(lines, PLAIN, "%s", "");
	VEC_EACH(fact, &store->facts)
		lines_add(lines, DIM, "%s: %s", store_string(store, fact->key),
			  store_string(store, fact->value));
}

const struct pane_type pane_notes = {
	TAB_FINDINGS,
	{ "Notes" },
	.second_view = &view_hotspots,
	.write = write_text,
};
