/*
 * The Setup screen, which switches a live run to another analysis, turns plugins on and off, and
 * edits their options. These functions load plugins and wait for the collector, so call them
 * without the store's lock.
 */
#pragma once

#include "tui/overlays/analysis.h"
#include "tui/widgets/list.h"
#include "tui/widgets/ui.h"

struct setup {
	struct session *session;
	struct ui *ui;
	const struct analysis *analyses;
	int analysis_count;
	const struct analysis *running; /* NULL if the run follows none of them. */
	struct list list;
};

void setup_draw(struct setup *setup, struct rect area);
/* Returns the analysis that the action has switched to, or NULL. */
const struct analysis *setup_act(struct setup *setup, enum action action);
/* Selects a row of the area. Returns whether it was current already. */
bool setup_click(struct setup *setup, int row);
/* Returns whether a plugin that is off could sample with ptrace. */
bool setup_offers_ptrace(struct session *session);
/* Turns that plugin on, or tells the user why it cannot. */
void setup_use_ptrace(struct session *session, struct ui *ui);
