/* What is lost, estimated or not permitted, with the remedies; and the facts of the run. */
#include "tui/widgets/lines.h"

static void draw(struct screen *screen, struct rect area)
{
	const struct table *summary = &screen->panes.answer.summary;
	struct lines lines = { 0 };
	VEC_EACH(note, &summary->notes)
		lines_add(&lines, PLAIN, "* %s", *note);
	VEC_EACH(note, &screen->store->notes)
		if (strcmp(store_string(screen->store, note->role), LANETOP_ROLE_COUNTERS) == 0)
			lines_add(&lines, PLAIN, "* %s", store_string(screen->store, note->text));
	if (!lines.all.count)
		lines_add(&lines, DIM, "Nothing in this time is lost, estimated or refused.");
	lines_add(&lines, PLAIN, "%s", "");
	VEC_EACH(fact, &screen->store->facts)
		lines_add(&lines, DIM, "%s: %s", store_string(screen->store, fact->key),
			  store_string(screen->store, fact->value));
	lines_draw(screen, &lines, area);
	lines_free(&lines);
}

const struct pane pane_notes = { "Notes", "Note", .draw = draw, .act = lines_scroll };
