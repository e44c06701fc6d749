/*
 * Connects the parts of the screen: it gives each part what it needs, and serves the panes'
 * requests.
 */
#include "tui/screen.h"

#include "tui/caption.h"
#include "tui/header.h"
#include "tui/help.h"
#include "tui/lanes/describe.h"
#include "tui/lanes/timeline.h"
#include "tui/meters.h"
#include "tui/pane_list.h"

/* A quick answer is worth this wait, because the pane and the lanes then change together. */
#define ANSWER_WAIT_MS 25

static void update_layout(struct screen *screen)
{
	screen->layout = layout_compute(screen->layout.all.height, screen->layout.all.width,
					&screen->preferences);
}

/* Takes the lock, and updates everything but the lanes. */
static void lock_and_update_view(struct screen *screen)
{
	struct viewport *view = &screen->selection.view;
	/*
	 * The state is read before the lock is taken. If it says "finished", the store is complete.
	 */
	screen->run_state = session_state(screen->session);
	store_lock_read(screen->store);
	update_layout(screen);
	view->run_has_ended = screen->run_state == RUN_FINISHED;
	viewport_update(view, (struct span){ screen->store->begin_ns, screen->store->end_ns },
			screen->layout.columns);
	if (view->run_has_ended && view->live) {
		viewport_fit(view, view->run);
		viewport_go_to_column(view, 0);
	}
}

void screen_lock(struct screen *screen)
{
	struct layout_preferences *preferences = &screen->preferences;
	lock_and_update_view(screen);
	lanes_build(screen->lanes, screen->layout.all.height);
	preferences->max_lanes_shown =
		MAX(preferences->max_lanes_shown, lanes_list(screen->lanes)->count);
	update_layout(screen);
	lanes_fit(screen->lanes, screen->layout.lanes.height);
}

/* Returns whether the pane needs samples, but none were taken. */
static bool lacks_samples(const struct view *view, const struct table *table)
{
	return view && view->filters & FILTER_RUNNING && table->unmeasured;
}

void screen_ask(struct screen *screen)
{
	const struct answer *answer = worker_answer(screen->worker);
	struct question question;
	tabs_poll(screen->tabs);
	lock_and_update_view(screen);
	pane_question(tabs_current(screen->tabs), &question);
	bool has_asked = worker_ask(screen->worker, &question, &screen->selection.view);
	store_unlock(screen->store);
	worker_take(screen->worker, has_asked ? ANSWER_WAIT_MS : 0);
	bool wants_samples = lacks_samples(answer->question.view, &answer->table) ||
			     lacks_samples(answer->question.second_view, &answer->second);
	tabs_current(screen->tabs)->offers_ptrace =
		wants_samples && setup_offers_ptrace(screen->session);
}

struct pane *screen_pane(struct screen *screen)
{
	struct pane *pane = tabs_current(screen->tabs);
	pane->lane = lanes_current(screen->lanes);
	pane->has_focus = screen->preferences.pane_has_focus;
	pane->request = (struct pane_request){ 0 };
	pane_prepare(pane);
	return pane;
}

void screen_show_pane(struct screen *screen, const struct pane_type *type)
{
	const struct pane_type *current = tabs_current(screen->tabs)->type;
	if (type != current)
		screen->return_to = type == &pane_details || type == &pane_notes ? current : NULL;
	tabs_select(screen->tabs, type);
	/* If only the lanes or the pane fit on the screen, the one with the focus is shown. */
	if (!screen->layout.pane.height)
		screen->preferences.pane_has_focus = true;
}

void screen_follow_link(struct screen *screen, const struct pane_link *link)
{
	const struct pane_type *type = tabs_for_view(link->view);
	if (type)
		screen_show_pane(screen, type);
	if (type && type->open)
		type->open(screen_pane(screen), link);
}

static void serve_request(struct screen *screen, const struct pane *pane, enum action action)
{
	struct pane_request request = pane->request;
	if (request.link.view)
		screen_follow_link(screen, &request.link);
	if (request.can_return)
		screen->return_to = pane->type;
	if (request.repeats_action)
		screen_act_in_pane(screen, action);
	if (request.thread) {
		lanes_go_to(screen->lanes, lane_key(LANE_THREAD, request.thread->def.id));
		screen->preferences.pane_has_focus = false;
	}
}

bool screen_act_in_pane(struct screen *screen, enum action action)
{
	struct pane *pane = screen_pane(screen);
	bool used = (pane->type->act ? pane->type->act : pane_act)(pane, action);
	serve_request(screen, pane, action);
	return used;
}

void screen_click_in_pane(struct screen *screen, int row, int x)
{
	screen->preferences.pane_has_focus = true;
	struct pane *pane = screen_pane(screen);
	(pane->type->click ? pane->type->click : pane_click)(pane, row, x);
	serve_request(screen, pane, ACTION_COUNT);
}

const struct task *screen_process_to_open(const struct screen *screen)
{
	const struct lane *lane = lanes_current(screen->lanes);
	return lane && lane->kind == LANE_PROCESS && store_is_wide(screen->store) ? lane->task
										  : NULL;
}

static struct pen pen_for(struct screen *screen, struct rect line)
{
	return pen_at(&screen->ui.canvas, line, 0);
}

static void draw_too_small(struct screen *screen)
{
	static const char *const lines[] = { "Too small", "lanetop needs 40x10",
					     "and is still collecting" };
	for (int i = 0; i < (int)COUNT_OF(lines) - (screen->run_state != RUN_COLLECTING); i++) {
		struct pen pen = pen_at(&screen->ui.canvas, screen->layout.all, i);
		pen_put(&pen, i ? PLAIN : WARNING | BOLD, lines[i]);
	}
}

static void draw_body(struct screen *screen, struct pane *pane)
{
	const struct layout *layout = &screen->layout;
	const struct selection *selection = &screen->selection;
	if (layout->meters.height)
		meters_draw(pen_for(screen, layout->meters), screen->store, &selection->view);
	timeline_draw(&(struct timeline){ screen->store, &selection->view, selection->baseline,
					  screen->lanes, &screen->ui.canvas, layout,
					  !pane->has_focus });
	if (!layout->pane.height)
		return;
	tabs_draw(screen->tabs, pen_for(screen, layout->tabs), pane->has_focus);
	caption_draw(pane, pen_for(screen, layout->caption), worker_is_busy(screen->worker));
	(pane->type->draw ? pane->type->draw : pane_draw)(pane, layout->pane);
}

static void draw_status(struct screen *screen, const struct pane *pane)
{
	const struct viewport *view = &screen->selection.view;
	struct pen pen = pen_for(screen, screen->layout.status);
	if (screen->overlay) {
		footer_draw_status(pen, &screen->ui, "",
				   (struct hint[]){ { ACTION_BACK, "back" }, { 0 } });
		return;
	}
	const char *enter = screen_process_to_open(screen) ? "hotspots" : "details";
	/* The most useful hint comes first. */
	struct hint hints[] = { { ACTION_RANGE, view->selecting ? "end range" : "select" },
				{ ACTION_FOCUS, pane->has_focus ? "lanes" : "pane" },
				{ ACTION_ENTER, pane->has_focus ? "open" : enter },
				{ 0 } };
	if (!view->selecting && viewport_has_range(view))
		hints[0] = (struct hint){ ACTION_BACK, "clear" };
	SCOPED(buffer_free) struct buffer text = { 0 };
	if (pane->has_focus && pane->type->describe)
		pane->type->describe(pane, &text);
	if (!text.size)
		lane_describe(screen->store, view, &screen->ui, pane->lane, &text);
	footer_draw_status(pen, &screen->ui, buffer_text(&text), hints);
}

void screen_draw(struct screen *screen)
{
	const struct layout *layout = &screen->layout;
	screen->layout.all = canvas_begin_drawing();
	screen_ask(screen);
	screen_lock(screen);
	struct pane *pane = screen_pane(screen);
	bool is_live = screen->selection.view.live;
	if (layout->too_small)
		draw_too_small(screen);
	else if (!screen->overlay)
		draw_body(screen, pane);
	header_draw(pen_for(screen, layout->title), screen->session, &screen->ui, screen->run_state,
		    is_live);
	draw_status(screen, pane);
	store_unlock(screen->store);

	screen->key_bar =
		footer_draw_keys(pen_for(screen, layout->keys), &screen->ui.keymap, is_live);
	if (screen->overlay == OVERLAY_HELP && !layout->too_small)
		help_draw(&screen->ui, &screen->help_list, layout->body);
	if (screen->overlay == OVERLAY_SETUP && !layout->too_small)
		setup_draw(&screen->setup, layout->body);
	if (canvas_end_drawing())
		terminal_request_ack(&screen->terminal);
}
