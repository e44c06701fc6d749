/*
 * Connects the parts of the screen: it gives each part what it needs, and serves the panes'
 * requests.
 */
#include "tui/screen.h"

#include <unistd.h>

#include "tui/bars/footer.h"
#include "tui/bars/header.h"
#include "tui/bars/meters.h"
#include "tui/lanes/describe.h"
#include "tui/overlays/action_list.h"
#include "tui/overlays/help.h"
#include "tui/pane_list.h"
#include "tui/tab_bar.h"
#include "tui/timeline/timeline.h"

/* A quick answer is worth this wait, because the pane and the lanes then change together. */
#define ANSWER_WAIT_MS 25

#define EACH_SHOWN_SIDE(side, screen)            \
	for (int side = 0; (side) < 2; (side)++) \
		if ((side) == (screen)->active || (screen)->layout.has_two_panes)

/*
 * The processes of a whole machine need all the rows, for as long as they have the focus. A file
 * without times has nothing to draw in lanes.
 */
static void update_layout(struct screen *screen)
{
	struct layout_preferences *preferences = &screen->preferences;
	preferences->lane_rows = lanes_rows_wanted(screen->lanes);
	preferences->pane_has_focus |= screen->lacks_times;
	const struct pane *pane = screen_active_pane(screen);
	preferences->pane_is_alone =
		preferences->pane_has_focus && pane->type->fills_screen && pane->has_data;
	preferences->hides_lanes = screen->lacks_times || preferences->pane_is_alone ||
				   (preferences->pane_has_focus && pane->type == &pane_processes &&
				    session_is_wide(screen->session));
	screen->layout =
		layout_compute(screen->layout.all.height, screen->layout.all.width, preferences);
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
	tabs_update(screen->tabs, screen->store);
	screen->lacks_times = !store_has_times(screen->store);
	screen->preferences.meter_rows = meters_rows(screen->store, screen->layout.all.height);
	update_layout(screen);
	view->run_has_ended = screen->run_state == RUN_FINISHED;
	viewport_update(view, (struct time_span){ screen->store->begin_ns, screen->store->end_ns },
			screen->layout.columns);
	if (view->run_has_ended && view->live) {
		viewport_fit(view, view->run);
		viewport_go_to_column(view, 0);
	}
}

static void update_lanes(struct screen *screen, bool is_for_drawing)
{
	lanes_build(screen->lanes, screen->layout.all.height, is_for_drawing);
	update_layout(screen);
	lanes_fit(screen->lanes, screen->layout.lanes.height);
}

void screen_lock(struct screen *screen)
{
	lock_and_update_view(screen);
	update_lanes(screen, false);
}

/* Returns whether the pane needs samples, but none were taken. */
static bool lacks_samples(const struct view *view, const struct table *table)
{
	return view && view->filters & FILTER_RUNNING && table->unmeasured;
}

void screen_ask(struct screen *screen)
{
	bool has_asked[2] = { false, false };
	tabs_poll(screen->tabs);
	lock_and_update_view(screen);
	EACH_SHOWN_SIDE(side, screen)
	{
		struct question question;
		pane_question(screen->sides[side].pane, &question);
		has_asked[side] =
			worker_ask(screen->sides[side].worker, &question, &screen->selection.view);
	}
	store_unlock(screen->store);
	for (int side = 0; side < 2; side++) {
		struct pane *pane = screen->sides[side].pane;
		worker_take(screen->sides[side].worker, has_asked[side] ? ANSWER_WAIT_MS : 0);
		const struct answer *answer = pane->answer;
		bool wants_samples = lacks_samples(answer->question.view, &answer->table) ||
				     lacks_samples(answer->question.second_view, &answer->second);
		pane->offers_ptrace = wants_samples && setup_offers_ptrace(screen->session);
	}
}

static struct pane *ready_pane(struct screen *screen, int side, const struct lane *lane)
{
	struct pane *pane = screen->sides[side].pane;
	pane->lane = lane;
	pane->area = layout_side(&screen->layout, screen->layout.pane, side);
	pane->has_focus = screen->preferences.pane_has_focus && side == screen->active;
	pane->request = (struct pane_request){ 0 };
	pane_prepare(pane);
	return pane;
}

struct pane *screen_pane(struct screen *screen)
{
	return ready_pane(screen, screen->active, lanes_current(screen->lanes));
}

static void allow_return(struct screen *screen, const struct pane_type *type, size_t steps)
{
	screen->return_to = type;
	screen->return_steps = steps;
}

void screen_show_pane(struct screen *screen, const struct pane_type *type)
{
	const struct pane_type *current = screen_active_pane(screen)->type;
	struct pane_side *other = &screen->sides[!screen->active];
	if (type != current)
		allow_return(screen, type == &pane_details || type == &pane_notes ? current : NULL,
			     SIZE_MAX);
	if (other->pane->type == type && screen->layout.has_two_panes)
		screen->active = !screen->active;
	else if (other->pane->type == type)
		other->pane = screen_active_pane(screen);
	screen->sides[screen->active].pane = tabs_pane(screen->tabs, type);
	for (int side = 0; side < 2; side++)
		screen->sides[side].pane->answer = worker_answer(screen->sides[side].worker);
	tabs_remember(screen->tabs, screen_active_pane(screen));
	/* If only the lanes or the pane fit on the screen, the one with the focus is shown. */
	if (!screen->layout.pane.height)
		screen->preferences.pane_has_focus = true;
}

void screen_follow_link(struct screen *screen, const struct pane_link *link)
{
	const struct pane_type *type = tabs_for_view(link->view);
	if (!type)
		return;
	screen_show_pane(screen, type);
	(type->open ? type->open : pane_open)(screen_pane(screen), link);
}

void screen_show_process(struct screen *screen, const struct task *process)
{
	const struct pane_type *from = screen_active_pane(screen)->type;
	if (!selection_push_process(&screen->selection, process))
		return;
	if (!from->shows_stacks)
		screen_follow_link(screen, &(struct pane_link){ .view = &view_hotspots });
	allow_return(screen, from, screen->selection.steps.count - 1);
}

/* A whole machine is profiled only lightly, so one of its living processes gets a run of its own.
 */
static void profile(struct screen *screen, const struct task *process)
{
	if (store_is_wide(screen->store) && screen->options->full &&
	    viewport_follows_run(&screen->selection.view) && process->def.end_ns == FOREVER &&
	    process->def.pid != getpid())
		screen->to_profile = process->def;
	else
		screen_show_process(screen, process);
}

bool screen_act_in_pane(struct screen *screen, enum action action)
{
	struct pane *pane = screen_pane(screen);
	size_t steps = screen->selection.steps.count;
	bool used = (pane->type->act ? pane->type->act : pane_act)(pane, action);
	struct pane_request request = pane->request;
	if (request.link.view)
		screen_follow_link(screen, &request.link);
	if (request.can_return)
		allow_return(screen, pane->type, steps);
	if (request.repeats_action)
		screen_act_in_pane(screen, action);
	if (request.process)
		profile(screen, request.process);
	if (request.thread) {
		lanes_go_to(screen->lanes, lane_key(LANE_THREAD, request.thread->def.id));
		screen->preferences.pane_has_focus = request.keeps_focus;
	}
	if (request.probe)
		screen->to_probe = arena_copy_text(&screen->selection.memory, request.probe);
	if (request.shader.id)
		screen->to_edit = (struct shader_text){
			arena_copy_text(&screen->selection.memory, request.shader.id),
			arena_copy_text(&screen->selection.memory, request.shader.source)
		};
	return used;
}

const struct task *screen_process_to_open(const struct screen *screen)
{
	const struct lane *lane = lanes_current(screen->lanes);
	return lane && lane->kind == LANE_PROCESS && store_is_wide(screen->store) ? lane->task
										  : NULL;
}

static struct pen pen_for(struct screen *screen, struct rect line)
{
	return pen_at(&screen->ui->canvas, line, 0);
}

static void draw_too_small(struct screen *screen)
{
	static const char *const lines[] = { "Too small", "lanetop needs 40x10",
					     "and is still collecting" };
	for (int i = 0; i < (int)COUNT_OF(lines) - (screen->run_state != RUN_COLLECTING); i++) {
		struct pen pen = pen_at(&screen->ui->canvas, screen->layout.all, i);
		pen_put(&pen, i ? PLAIN : WARNING | BOLD, lines[i]);
	}
}

static void draw_side(struct screen *screen, int side)
{
	const struct layout *layout = &screen->layout;
	struct pane *pane = screen->sides[side].pane;
	tab_bar_draw_views(screen->tabs,
			   pen_for(screen, layout_side(layout, layout->caption, side)), pane,
			   worker_is_busy(screen->sides[side].worker));
	(pane->type->draw ? pane->type->draw : pane_draw)(pane, pane->area);
	for (int row = 0; side && layout->has_two_panes && row <= pane->area.height; row++) {
		struct pen pen = pen_for(
			screen, (struct rect){ layout->caption.y + row, pane->area.x - 1, 1, 1 });
		pen_glyph(&pen, BORDER, "│", "|");
	}
}

static void draw_body(struct screen *screen, struct pane *pane)
{
	const struct layout *layout = &screen->layout;
	struct selection *selection = &screen->selection;
	if (pane->has_focus || pane->type->always_highlights)
		selection->highlight = pane->type->highlight ? pane->type->highlight(pane)
							     : (struct highlight){ 0 };
	if (layout->meters.height)
		meters_draw(&screen->ui->canvas, layout->meters, screen->store, &selection->view);
	timeline_draw(&(struct timeline){ screen->store, selection, screen->lanes,
					  &screen->ui->canvas, layout, !pane->has_focus,
					  screen->options->frame_budget_ns });
	if (!layout->pane.height)
		return;
	tab_bar_draw(screen->tabs, pen_for(screen, layout->tabs), pane);
	EACH_SHOWN_SIDE(side, screen)
	draw_side(screen, side);
}

/* The most useful hint comes first. */
static void choose_hints(const struct screen *screen, const struct pane *pane, struct hint *hints)
{
	const struct viewport *view = &screen->selection.view;
	if (view->selecting)
		*hints++ = (struct hint){ ACTION_RANGE, "end range" };
	else if (screen->return_to)
		*hints++ = (struct hint){ ACTION_BACK, "back" };
	else if (viewport_has_range(view) || (screen->selection.highlight.kind && !pane->has_focus))
		*hints++ = (struct hint){ ACTION_BACK, "clear" };
	else if (screen->outer)
		*hints++ = (struct hint){ ACTION_BACK, "all processes" };
	else if (!pane->has_focus)
		*hints++ = (struct hint){ ACTION_RANGE, "select" };
	const char *enter = screen_process_to_open(screen) ? "functions" : "details";
	if (pane->has_focus)
		enter = pane->enter ? pane->enter : pane->type->enter ? pane->type->enter : "open";
	if (!pane->has_focus || pane->type->tables)
		*hints++ = (struct hint){ ACTION_ENTER, enter };
	if (!screen->lacks_times)
		*hints++ = (struct hint){ ACTION_FOCUS, pane->has_focus ? "lanes" : "pane" };
	*hints++ = (struct hint){ ACTION_ALL_ACTIONS, "actions" };
	for (const struct hint *own = pane->hints ? pane->hints : pane->type->hints;
	     pane->has_focus && own->text; own++)
		*hints++ = *own;
	*hints = (struct hint){ ACTION_NEXT_VIEW, "next view" };
}

static void draw_footer(struct screen *screen, const struct pane *pane)
{
	const struct viewport *view = &screen->selection.view;
	struct hint hints[COUNT_OF(pane->type->hints) + 6] = { { ACTION_BACK, "back" } };
	SCOPED(buffer_free) struct buffer text = { 0 };
	if (!screen->overlay) {
		choose_hints(screen, pane, hints);
		if (pane->has_focus && pane->type->describe)
			pane->type->describe(pane, &text);
		if (!pane->has_focus)
			lane_describe(screen->store, view, screen->ui, pane->lane, &text);
	}
	footer_draw(screen->ui, screen->layout.footer, view, buffer_text(&text), hints);
}

static void draw_overlay(struct screen *screen)
{
	struct rect area = screen->layout.body;
	if (screen->overlay == OVERLAY_HELP)
		help_draw(screen->ui, &screen->overlay_list, area);
	else if (screen->overlay == OVERLAY_SETUP)
		setup_draw(&screen->setup, area);
	else if (screen->overlay == OVERLAY_ACTIONS)
		action_list_draw(screen->ui, screen->ui->prompt.text, &screen->overlay_list, area);
}

void screen_draw(struct screen *screen)
{
	const struct layout *layout = &screen->layout;
	screen->layout.all = canvas_begin_drawing();
	images_begin_drawing(&screen->ui->images, screen->terminal);
	screen->ui->button_count = 0;
	screen->is_drawn = true;
	screen_ask(screen);
	lock_and_update_view(screen);
	/* A machine has thousands of lanes, which are not worth building while they are hidden. */
	bool needs_lanes = !screen->preferences.hides_lanes ||
			   screen->sides[!screen->active].pane->type == &pane_details;
	if (needs_lanes)
		update_lanes(screen, true);
	else
		lanes_forget(screen->lanes);
	EACH_SHOWN_SIDE(side, screen)
	ready_pane(screen, side, lanes_current(screen->lanes));
	struct pane *pane = screen_active_pane(screen);
	if (layout->too_small)
		draw_too_small(screen);
	else if (!screen->overlay)
		draw_body(screen, pane);
	header_draw(pen_for(screen, layout->title), screen->session, screen->ui, screen->run_state,
		    screen->selection.view.live);
	draw_footer(screen, pane);
	store_unlock(screen->store);
	if (!layout->too_small)
		draw_overlay(screen);
	if (images_end_drawing(&screen->ui->images, screen->terminal))
		terminal_request_ack(screen->terminal);
}
