#include "tui/panes/code_rows.h"

#include <stdio.h>

#include "tui/widgets/tab_bar.h"

static const struct grouping {
	const char *name;
	struct sort_keys flat, tree;
} groupings[] = {
	{ "function", { { 0 }, 0 }, { { 0 }, 0 } },
	{ "module", { { KEY_DSO }, 1 }, { { KEY_DSO }, 1 } },
	{ "thread", { { KEY_TID, KEY_COMM }, 2 }, { { KEY_TID, KEY_SYMBOL }, 2 } },
	{ "process", { { KEY_PID }, 1 }, { { KEY_PID, KEY_SYMBOL }, 2 } },
};

void focus_group(const struct screen *screen, struct query *query, bool is_tree)
{
	const struct grouping *grouping = &groupings[screen->panes.grouping];
	if (screen->panes.grouping)
		memcpy(&query->sort, is_tree ? &grouping->tree : &grouping->flat,
		       sizeof(query->sort));
}

static void show_stacks(struct screen *screen, const struct pane *otherwise)
{
	if (!panes_is_shown(screen, &pane_hotspots) && !panes_is_shown(screen, &pane_flame))
		panes_show(screen, otherwise);
}

void focus_next_event(struct screen *screen)
{
	const char *events[MOST_SAMPLED + 2];
	size_t count = sampled_events(screen->store, events);
	const char *now = screen->panes.event;
	events[0] = count ? events[0] : "";
	count = MAX(count, 1);
	events[count++] = EVENT_OFF_CPU;
	events[count++] = EVENT_BOTH;
	size_t at = 0;
	while (now && at + 1 < count && strcmp(events[at], now) != 0)
		at++;
	screen->panes.event = at + 1 < count ? pane_keep_text(screen, events[at + 1]) : NULL;
	show_stacks(screen, &pane_flame);
}

void focus_put_event(const struct screen *screen, struct pen *pen)
{
	const char *events[MOST_SAMPLED];
	const char *event = screen->panes.event;
	if (query_is_off_cpu(&(struct query){ .event = event }))
		pen_put(pen, WARNING,
			strcmp(event, EVENT_BOTH) == 0 ? ", on and off CPU" : ", off CPU");
	else if (sampled_events(screen->store, events) > 1)
		tabs_put_name(pen, ", by ", event ? event : events[0]);
}

void focus_on_process(struct screen *screen, const struct task *process)
{
	char text[96];
	if (screen->panes.narrowings.count && VEC_LAST(&screen->panes.narrowings)->is_of_lane)
		focus_undo(screen);
	snprintf(text, sizeof(text), "%s (%d)", process->def.name, process->def.pid);
	struct narrowing next = { panes_current_filter(screen), pane_keep_text(screen, text),
				  true };
	snprintf(text, sizeof(text), "%d", process->def.pid);
	next.filter.pids = pane_keep_text(screen, text);
	if (next.name && next.filter.pids && VEC_PUSH(&screen->panes.narrowings, next))
		show_stacks(screen, &pane_hotspots);
}

void focus_on_running(struct screen *screen, int64_t threads)
{
	char name[48];
	snprintf(name, sizeof(name), "while %d ran", (int)threads);
	struct narrowing next = { panes_current_filter(screen), pane_keep_text(screen, name),
				  false };
	next.filter.running = threads;
	if (!next.name || !VEC_PUSH(&screen->panes.narrowings, next))
		return;
	screen->panes.event = query_on_cpu(&screen->options->query).event;
	show_stacks(screen, &pane_hotspots);
}

void focus_on_marker(struct screen *screen, const char *name)
{
	struct narrowing next = { panes_current_filter(screen), pane_keep_text(screen, name),
				  false };
	next.filter.marker = next.name;
	if (next.name && VEC_PUSH(&screen->panes.narrowings, next))
		show_stacks(screen, &pane_hotspots);
}

void focus_next_group(struct screen *screen)
{
	show_stacks(screen, &pane_hotspots);
	screen->panes.grouping = (screen->panes.grouping + 1) % COUNT_OF(groupings);
	screen_say(screen, false, "Grouped by %s.", groupings[screen->panes.grouping].name);
}

static const char *kind_of(const struct table *table, size_t row)
{
	static const char *const keys[] = { "symbol", "dso", "tid", "pid", "comm" };
	if (table_column(table, "kind") >= 0)
		return table_text(table, row, table_column(table, "kind"));
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (table_cell(table, row, table_column(table, keys[i])).known)
			return i ? keys[i] : "function";
	return "";
}

bool focus_is_inlined(const struct table *table, size_t row)
{
	return strcmp(kind_of(table, row), "inlined") == 0;
}

const char *focus_function(const struct table *table, size_t row)
{
	return strcmp(kind_of(table, row), "function") == 0 || focus_is_inlined(table, row)
		       ? table_text(table, row, table_column(table, "symbol"))
		       : NULL;
}

/* In a tree, a thread or process is "name (id)". */
static void add_value(const struct table *table, size_t row, const char *kind, struct buffer *out)
{
	int column = table_column(table, table_column(table, kind) >= 0 ? kind : "symbol");
	bool is_text = table->columns.items[column].type == COLUMN_TEXT;
	const char *text = is_text ? table_text(table, row, column) : "";
	const char *id = is_text && strcmp(kind + 1, "id") == 0 ? strrchr(text, '(') : NULL;
	if (id)
		buffer_add(out, id + 1, strcspn(id + 1, ")"));
	else
		buffer_add_text(out, is_text ? text : table_label(table, row, column).text);
}

static void narrow(struct screen *screen, const struct table *table, size_t row)
{
	struct narrowing next = { .filter = panes_current_filter(screen) };
	struct filter *filter = &next.filter;
	const char *kind = kind_of(table, row);
	const char *function = focus_function(table, row);
	const char **field = function                   ? &filter->focus
			     : strcmp(kind, "dso") == 0 ? &filter->dsos
			     : strcmp(kind, "tid") == 0 ? &filter->tids
			     : strcmp(kind, "pid") == 0 ? &filter->pids
							: &filter->comms;
	struct buffer value = { 0 };
	if (!*kind)
		return;
	add_value(table, row, kind, &value);
	next.name = pane_keep_text(screen, buffer_text(&value));
	if (function && filter->focus)
		buffer_printf(&value, ";%s", filter->focus);
	*field = pane_keep_text(screen, buffer_text(&value));
	buffer_free(&value);
	if (next.name && *field && VEC_PUSH(&screen->panes.narrowings, next))
		*pane_state(screen) = (struct pane_state){ .mode = pane_state(screen)->mode };
}

bool focus_act(struct screen *screen, enum action action, const struct table *table, size_t row)
{
	if (action == ACTION_NARROW)
		narrow(screen, table, row);
	else if ((action == ACTION_SOURCE || action == ACTION_CALLS) && focus_function(table, row))
		hotspots_open_function(screen, pane_keep_text(screen, focus_function(table, row)),
				       action == ACTION_SOURCE);
	else
		return false;
	return true;
}

bool focus_undo(struct screen *screen)
{
	if (!screen->panes.narrowings.count)
		return false;
	screen->panes.narrowings.count--;
	return true;
}
