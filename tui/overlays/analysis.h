/* A question that the user can choose, with the preset that collects the data for its answer. */
#pragma once

#include "query/view.h"
#include "session/session.h"

struct analysis {
	const char *question, *preset, *description;
	const struct view *answer; /* The pane that has this view is shown. */
	struct plugin_choice plugins;
};
