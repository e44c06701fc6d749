/* Writes the notes that any view can have: what was lost or dropped, and what plugins reported. */
#pragma once

#include "query/view.h"

/* The query must not be clipped yet, since a range outside the run gets a note. */
void notes_add(const struct store *store, const struct view *view, const struct query *query,
	       struct table *table);
