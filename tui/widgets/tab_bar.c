#include "tui/widgets/tab_bar.h"

#include <math.h>
#include <string.h>

#include "base/shorten.h"
#include "tui/screen.h"

size_t tabs_list(struct screen *screen, const struct pane **tabs)
{
	size_t count = 0;
	for (size_t i = 0; all_panes[i]; i++)
		if (!all_panes[i]->has_data || all_panes[i]->has_data(screen) ||
		    i == screen->panes.current)
			tabs[count++] = all_panes[i];
	return count;
}

static void draw_tab(struct screen *screen, struct pen pen, const struct pane *tab, const char *key,
		     const char *title)
{
	bool warns = tab == &pane_notes && screen->panes.answer.summary.notes.count;
	if (tab == all_panes[screen->panes.current]) {
		pen_printf(&pen,
			   screen->preferences.pane_has_focus ? ACCENT | SOLID : ACCENT | BOLD,
			   "[%s%s]", key, title);
	} else {
		pen_printf(&pen, ACCENT, " %s", key);
		pen_put(&pen, warns ? WARNING : PLAIN, title);
	}
}

enum brevity {
	IN_FULL,
	CLOSE_SET,
	SHORTENED,
	RUN_TOGETHER,
	KEY_ALONE
};

struct wording {
	struct label key, title;
	int width;
};

static struct wording word_tab(struct screen *screen, const struct pane *tab, size_t index,
			       enum brevity brevity)
{
	struct wording wording = { .width = 0 };
	bool is_current = tab == all_panes[screen->panes.current];
	bool is_whole = is_current || brevity < SHORTENED;
	size_t notes = tab == &pane_notes ? screen->panes.answer.summary.notes.count : 0;
	if (tab == &pane_notes || index < 9)
		wording.key =
			screen_key(screen, tab == &pane_notes ? ACTION_NOTES
							      : ACTION_TAB_1 + (enum action)index);
	if (is_current || brevity != KEY_ALONE || !wording.key.text[0])
		snprintf(wording.title.text, sizeof(wording.title.text),
			 notes && is_whole ? "%s%s (%zu)" : "%s%s",
			 wording.key.text[0] && (is_current || brevity < RUN_TOGETHER) ? " " : "",
			 is_whole ? tab->title : tab->short_title, notes);
	wording.width = (int)(strlen(wording.key.text) + strlen(wording.title.text)) +
			(is_current || !brevity ? 2 : 1);
	return wording;
}

/* Draws the tabs, or only finds the one at a column. */
static const struct pane *walk_tabs(struct screen *screen, bool draws, int x)
{
	const struct pane *tabs[MOST_PANES];
	size_t count = tabs_list(screen, tabs);
	struct pen pen = pen_at(&screen->canvas, screen->layout.tabs, 0);
	enum brevity brevity = IN_FULL;
	for (; brevity < KEY_ALONE; brevity++) {
		int needed = 0;
		for (size_t i = 0; i < count; i++)
			needed += word_tab(screen, tabs[i], i, brevity).width;
		if (needed <= pen_room(&pen))
			break;
	}
	for (size_t i = 0; i < count; i++) {
		struct wording wording = word_tab(screen, tabs[i], i, brevity);
		struct pen tab = pen_take(&pen, wording.width);
		if (draws)
			draw_tab(screen, tab, tabs[i], wording.key.text, wording.title.text);
		else if (x < tab.end)
			return tabs[i];
	}
	pen_take(&pen, 1);
	if (draws)
		pen_fill(&pen, FRAME, "─", "-");
	return NULL;
}

const struct pane *tabs_at(struct screen *screen, int x)
{
	return walk_tabs(screen, false, x);
}

static void put_totals(struct pen *pen, const struct table *summary)
{
	int cpu = table_column(summary, "cpu_ns");
	double busy = table_number(summary, 0, cpu) /
		      table_number(summary, 0, table_column(summary, "collected_ns"));
	double samples = table_number(summary, 0, table_column(summary, "samples"));
	char text[64];
	snprintf(text, sizeof(text), "%s%.0f sample%s ",
		 isfinite(busy) && pen_room(pen) > 44 ? ", " : " ", samples,
		 samples == 1 ? "" : "s");
	busy = pen_room(pen) > 44 || isnan(samples) ? busy : NAN;
	if (!isnan(samples))
		pen_put_last(pen, DIM, text);
	if (!isfinite(busy))
		return;
	snprintf(text, sizeof(text), " %s%.2f of %.0f cores busy",
		 summary->columns.items[cpu].flags & COLUMN_ESTIMATED ? "~" : "", busy,
		 table_number(summary, 0, table_column(summary, "cpus")));
	pen_put_last(pen, DIM, text);
}

void tabs_put_name(struct pen *pen, const char *lead, const char *name)
{
	struct buffer brief = { 0 };
	shorten_name(&brief, name, (size_t)pen_room(pen) / 2);
	pen_put(pen, DIM, lead);
	pen_fit(pen, WARNING, buffer_text(&brief));
	buffer_free(&brief);
}

static void draw_caption(struct screen *screen)
{
	const struct answer *answer = &screen->panes.answer;
	const struct table *summary = &answer->summary;
	const struct pane_state *state = pane_state(screen);
	struct pen pen = pen_at(&screen->canvas, screen->layout.caption, 0);
	if (!table_rows(summary))
		return;
	int64_t length_ns = summary->to_ns - summary->from_ns;
	int64_t step_ns = length_ns < 100 * US ? 1 : length_ns < 100 * MS ? US : MS;
	size_t tags = answer->question.query.filter.task_count;
	pen_printf(&pen, viewport_has_range(&screen->view) ? ACCENT : PLAIN, " %s to %s",
		   format_moment(summary->from_ns, step_ns).text,
		   format_moment(summary->to_ns, step_ns).text);
	if (answer->question.baseline_to_ns)
		pen_printf(&pen, WARNING, " against %s to %s",
			   format_moment(answer->question.baseline_from_ns, step_ns).text,
			   format_moment(answer->question.baseline_to_ns, step_ns).text);
	if (tags)
		pen_printf(&pen, WARNING, ", %zu tagged", tags);
	else if (!answer->question.baseline_to_ns && !screen->panes.narrowings.count)
		pen_put(&pen, DIM, ", all lanes");
	if (state->filter[0])
		pen_printf(&pen, WARNING, ", filter: %s", state->filter);
	if (worker_is_busy(screen->panes.worker) && !screen->view.live)
		pen_put(&pen, DIM, ", working...");
	if (all_panes[screen->panes.current]->caption)
		all_panes[screen->panes.current]->caption(screen, &pen);
	if (screen->panes.narrowings.count) {
		tabs_put_name(&pen, ", only ", VEC_LAST(&screen->panes.narrowings)->name);
		pen_printf(&pen, DIM, " (%s undoes)", screen_key(screen, ACTION_UNDO).text);
	}
	put_totals(&pen, summary);
}

void tabs_draw(struct screen *screen)
{
	walk_tabs(screen, true, 0);
	draw_caption(screen);
}
