/*
 * The Setup screen, which turns plugins on and off and edits their options during a live run. These
 * functions load plugins and wait for the collector, so call them without the store's lock.
 */
#pragma once

#include "session/session.h"
#include "tui/widgets/list.h"
#include "tui/widgets/ui.h"

struct setup {
	struct session *session;
	struct ui *ui;
	struct list list;
};

void setup_draw(struct setup *setup, struct rect area);
void setup_act(struct setup *setup, enum action action);
/* Returns whether a plugin that is off could sample with ptrace. */
bool setup_offers_ptrace(struct session *session);
/* Turns that plugin on, or tells the user why it cannot. */
void setup_use_ptrace(struct session *session, struct ui *ui);
