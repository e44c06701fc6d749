/*
 * Writes the file whose name the user has typed, and reports the result on the status line. Call
 * these functions without the store's lock. They do nothing if the name is NULL or empty.
 */
#pragma once

#include "query/view.h"
#include "session/session.h"
#include "tui/state/viewport.h"
#include "tui/widgets/ui.h"

/* Saves everything that is in memory as a recording. Returns the time that it reaches, or 0. */
int64_t save_recording(struct session *session, struct ui *ui, const char *typed);
/* Exports the answer to a query. The ending of the file's name chooses the format. */
void save_export(struct session *session, struct ui *ui, const char *typed, const struct view *view,
		 const struct query *query, struct time_span baseline);
