/* Lets the user edit a shader of the running program. Call this without the store's lock. */
#pragma once

#include "tui/panes/pane.h"

/* Tells the user what happened, and returns whether the program has been given an edit. */
bool editing_run(struct session *session, struct ui *ui, struct terminal *terminal,
		 struct shader_text shader);
