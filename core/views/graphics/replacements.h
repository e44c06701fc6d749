/* The view replacements: each edit of a shader, with the times before and after it. */
#pragma once

#include "views/views.h"

struct replacement_row {
	int64_t edit;
	const char *shader, *state;
	int64_t frame; /* the first one that used the edit */
	int64_t frame_before_ns, frame_after_ns;
	double frame_change_pct;
	int64_t draws_before_ns, draws_after_ns;
	const char *error;
	const char *summary; /* all of this as a sentence */
};
