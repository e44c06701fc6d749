/*
 * The title line: the target, the state of the run, and what the run has lost and cost.
 * [holds the read lock]
 */
#pragma once

#include "session/session.h"
#include "tui/widgets/ui.h"

/* `is_live` says that the view follows the newest time. */
void header_draw(struct pen pen, const struct session *session, const struct ui *ui,
		 enum run_state state, bool is_live);
