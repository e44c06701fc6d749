/* Which pane is shown, what it asks, and which actions reach it. */
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "symbols/sources.h"
#include "tui/panes/code_rows.h"
#include "tui/screen.h"
#include "tui/widgets/tab_bar.h"
#include "views/diff.h"

/* While only the store changes, a pane is refreshed at this pace, or more slowly if it is dear. */
#define REFRESH_NS (450 * MS)
#define REFRESH_DUTY 25
/* Names and slices can still arrive for a range that ended this long ago. */
#define LATE_NS (3 * SECOND)

const struct pane *const all_panes[] = { &pane_hotspots, &pane_flame,       &pane_threads,
					 &pane_locks,    &pane_concurrency, &pane_counters,
					 &pane_details,  &pane_findings,    &pane_frames,
					 &pane_markers,  &pane_snapshot,    &pane_waits,
					 &pane_notes,    &pane_output,      NULL };

static const struct pane *current_pane(const struct screen *screen)
{
	return all_panes[screen->panes.current];
}

struct pane_state *pane_state(struct screen *screen)
{
	return &screen->panes.states[screen->panes.current];
}

char *panes_filter(struct panes *panes)
{
	return panes->states[panes->current].filter;
}

void panes_forget_sorting(struct panes *panes)
{
	for (size_t i = 0; i < MOST_PANES; i++) {
		panes->states[i].sort = 0;
		panes->states[i].inverted = false;
	}
}

int panes_open(struct screen *screen)
{
	screen->panes.event = screen->options->query.event;
	while (current_pane(screen) != &pane_findings)
		screen->panes.current++;
	return worker_new(screen->store, &screen->panes.worker);
}

void panes_close(struct panes *panes)
{
	worker_free(panes->worker);
	answer_free(&panes->answer);
	VEC_EACH(text, &panes->kept_text)
		free(*text);
	VEC_FREE(&panes->kept_text);
	VEC_FREE(&panes->narrowings);
	map_free(&panes->folds);
	map_free(&panes->plotted);
	buffer_free(&panes->output);
	picture_close(&panes->picture);
}

const char *pane_keep_text(struct screen *screen, const char *text)
{
	VEC_EACH(kept, &screen->panes.kept_text)
		if (strcmp(*kept, text) == 0)
			return *kept;
	char *copy = strdup(text);
	if (copy && VEC_PUSH(&screen->panes.kept_text, copy))
		return copy;
	free(copy);
	return NULL;
}

bool panes_is_shown(const struct screen *screen, const struct pane *pane)
{
	return current_pane(screen) == pane;
}

struct filter panes_current_filter(const struct screen *screen)
{
	return screen->panes.narrowings.count ? VEC_LAST(&screen->panes.narrowings)->filter
					      : screen->options->query.filter;
}

void panes_form_question(struct screen *screen, struct question *question)
{
	struct span span = viewport_subject(&screen->view);
	memset(question, 0, sizeof(*question));
	memcpy(&question->query, &screen->options->query, sizeof(question->query));
	question->query.filter = panes_current_filter(screen);
	question->query.event = screen->panes.event;
	question->generation = sources_generation(question->query.sources);
	question->query.from_ns = span.from_ns;
	question->query.to_ns = span.to_ns;
	question->query.filter.task_count = lanes_tagged(&screen->lanes, question->tags, MOST_TAGS);
	if (current_pane(screen)->ask)
		current_pane(screen)->ask(screen, question);
	if (diff_can_compare(question->view)) {
		question->baseline_from_ns = screen->baseline.from_ns;
		question->baseline_to_ns = screen->baseline.to_ns;
	}
}

static bool is_same(const struct question *a, const struct question *b, bool in_time_too)
{
	struct question moved;
	memcpy(&moved, a, sizeof(moved));
	if (!in_time_too) {
		moved.query.from_ns = b->query.from_ns;
		moved.query.to_ns = b->query.to_ns;
	}
	return hash_bytes(0, &moved, sizeof(moved)) == hash_bytes(0, b, sizeof(*b));
}

bool panes_ask(struct screen *screen)
{
	struct panes *panes = &screen->panes;
	const struct answer *answer = &panes->answer;
	struct question question;
	panes_form_question(screen, &question);
	output_follow(screen);

	/* Time that merely passes must not cancel a query, or a slow one would never be answered.
	 */
	bool drifts = screen->view.live && !viewport_has_range(&screen->view);
	bool user_changed_it = !is_same(&question, &panes->asked, !drifts);
	bool stale = !is_same(&question, &answer->question, true) ||
		     (answer->version != screen->store->version &&
		      question.query.to_ns > answer->end_ns - LATE_NS);
	int64_t now_ns = clock_now_ns();
	bool rested = now_ns - panes->asked_ns >= MAX(MIN(REFRESH_NS, answer->end_ns),
						      answer->cost_ns * REFRESH_DUTY) ||
		      screen->run_state == RUN_FINISHED;
	if (!user_changed_it && !(stale && rested && !worker_is_busy(panes->worker)))
		return false;
	memcpy(&panes->asked, &question, sizeof(question));
	panes->asked_ns = now_ns;
	worker_ask(panes->worker, &question);
	return true;
}

void panes_take_answer(struct screen *screen)
{
	worker_take(screen->panes.worker, &screen->panes.answer);
}

struct table *pane_table(struct screen *screen)
{
	struct answer *answer = &screen->panes.answer;
	struct question question;
	panes_form_question(screen, &question);
	/* An answer for other tags or another time has the right columns, and its caption says what
	 * it is of. */
	bool fits = answer->question.view == question.view &&
		    answer->question.query.function == question.query.function &&
		    answer->question.query.filter.objects == question.query.filter.objects;
	return fits && question.view && !answer->table.failed ? &answer->table : NULL;
}

void panes_show(struct screen *screen, const struct pane *pane)
{
	struct panes *panes = &screen->panes;
	if (pane != current_pane(screen))
		panes->came_from =
			pane == &pane_details || pane == &pane_notes ? current_pane(screen) : NULL;
	for (panes->current = 0; current_pane(screen) != pane;)
		panes->current++;
	/* Where only one region fits, asking for a pane means wanting to see it. */
	if (!screen->layout.pane.height)
		screen->preferences.pane_has_focus = true;
}

static void choose_tab(struct screen *screen, enum action action)
{
	const struct pane *tabs[MOST_PANES];
	int count = (int)tabs_list(screen, tabs);
	int at = (int)action - ACTION_TAB_1;
	for (int i = 0; i < count && action < ACTION_TAB_1; i++)
		if (tabs[i] == current_pane(screen))
			at = (i + count + (action == ACTION_NEXT_TAB ? 1 : -1)) % count;
	if (at < 0 || at >= count)
		return;
	panes_show(screen, tabs[at]);
	screen->panes.came_from = NULL;
}

bool panes_act_in_focus(struct screen *screen, enum action action)
{
	return current_pane(screen)->act && current_pane(screen)->act(screen, action);
}

bool panes_act(struct screen *screen, enum action action)
{
	if (action >= ACTION_PREVIOUS_TAB && action <= ACTION_TAB_9)
		choose_tab(screen, action);
	else if (action == ACTION_NOTES)
		panes_show(screen, &pane_notes);
	else if (action == ACTION_OFF_CPU)
		focus_next_event(screen);
	else if (action == ACTION_BACK && screen->panes.came_from && !screen->view.selecting)
		panes_show(screen, screen->panes.came_from);
	else if (action == ACTION_GROUP)
		focus_next_group(screen);
	else
		return ((action >= ACTION_TREE && action <= ACTION_SOURCE) ||
			action == ACTION_SORT || action == ACTION_INVERT ||
			action == ACTION_BACK) &&
		       panes_act_in_focus(screen, action);
	return true;
}

bool panes_find(struct screen *screen, int direction)
{
	return current_pane(screen)->find && current_pane(screen)->find(screen, direction);
}

bool panes_describe(struct screen *screen, struct buffer *out)
{
	if (current_pane(screen)->describe)
		current_pane(screen)->describe(screen, out);
	return out->size > 0;
}

void panes_click(struct screen *screen, int y, int x)
{
	const struct pane *tab = rect_has(screen->layout.tabs, y, x) ? tabs_at(screen, x) : NULL;
	if (tab)
		panes_show(screen, tab);
	if (!rect_has(screen->layout.pane, y, x))
		return;
	screen->preferences.pane_has_focus = true;
	if (current_pane(screen)->click)
		current_pane(screen)->click(screen, y - screen->layout.pane.y, x);
}

void panes_draw(struct screen *screen)
{
	if (!screen->layout.pane.height)
		return;
	tabs_draw(screen);
	current_pane(screen)->draw(screen, screen->layout.pane);
}
