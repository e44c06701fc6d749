/* Turns the presets that have a question into the analyses that the screen offers. */
#pragma once

#include "config/config.h"
#include "tui/tui.h"

/* A zeroed one is empty. */
struct analyses {
	VEC(struct analysis) list;
	VEC(struct config *) configs; /* one for each analysis */
};

/* Fills in the screen's options too. The config must outlive the analyses, and they the session. */
int analyses_find(const struct config *config, struct analyses *analyses,
		  struct tui_options *screen, struct error *error);
void analyses_free(struct analyses *analyses);
