/*
 * The Syscalls pane: the figures of each system call. Enter splits one call by its sites and its
 * files.
 */
#include "views/latency/syscalls.h"
#include "query/tracks.h"
#include "tui/panes/stretch_rows.h"

#define ROW struct syscall_row

enum {
	BY_NAME,
	BY_PLACE
};

struct syscalls {
	struct stretch_page page;
	const char *name; /* the call that is split */
	int name_row;
};

static const struct grid_column columns[] = {
	DISTRIBUTION_GRID,
	{ AT(errors), "ERRORS", 7, .min_screen_width = 80 },
	{ AT(name), "CALL", 12, .stretch = 1 },
};

static const struct grid_column place_columns[] = {
	DISTRIBUTION_GRID,
	{ AT(errors), "ERRORS", 7, .min_screen_width = 100 },
	{ STRETCH_AT(function), "SITE", 12, 2, .is_function = true },
	{ STRETCH_AT(object), "FILE", 10, .stretch = 3 },
};

#define NO_CALLS "No system call ended in this time."

static const struct grid_format tables[] = {
	[BY_NAME] = { &view_syscalls, GRID_COLUMNS(columns), NO_CALLS,
		      .default_sort = AT(times.total_ns) },
	[BY_PLACE] = { &view_syscalls, GRID_COLUMNS(place_columns), NO_CALLS,
		       .default_sort = AT(times.total_ns) },
};

static bool has_calls(const struct track *track)
{
	return track_has_role(track, LANETOP_ROLE_SYSCALL);
}

static void ask(const struct pane *pane, struct question *question)
{
	static const struct sort_keys keys[] = {
		[BY_NAME] = { .count = 0 }, [BY_PLACE] = { { KEY_SITE, KEY_OBJECT }, 2 }
	};
	const struct syscalls *state = pane->state;
	stretch_rows_ask(pane, question);
	memcpy(&question->query.sort, &keys[pane->mode], sizeof(*keys));
	question->query.of.kind = INSTANCES_SYSCALLS;
	question->query.of.name = pane->mode == BY_PLACE ? state->name : NULL;
}

static bool act(struct pane *pane, enum action action)
{
	struct syscalls *state = pane->state;
	const ROW *row = pane_row(pane);
	if (pane->mode == BY_NAME && action == ACTION_ENTER && row && row->times.calls != UNKNOWN) {
		state->name = arena_copy_text(&pane->selection->memory, row->name);
		state->name_row = pane->grid.list.row;
		pane_set_mode(pane, BY_PLACE);
	} else if (pane->mode == BY_PLACE && action == ACTION_BACK && !pane->page.lines.all.count) {
		pane_set_mode(pane, BY_NAME);
		pane->grid.list.row = state->name_row;
	} else {
		return stretch_rows_act(pane, action);
	}
	return true;
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const ROW *row = pane_row(pane);
	if (row && row->times.calls == UNKNOWN)
		buffer_add_text(
			out,
			"Estimated from stacks. As root, turn on the plugin syscalls in Setup.");
}

static void caption(const struct pane *pane, struct pen *pen)
{
	const struct syscalls *state = pane->state;
	if (pane->mode == BY_PLACE)
		pane_put_name(pen, ", calls of ", text_or_empty(state->name));
}

const struct pane_type pane_syscalls = {
	TAB_FUNCTIONS,
	{ "Syscalls" },
	PANE_TABLES(tables),
	sizeof(struct syscalls),
	.needs_track = has_calls,
	.advice = "To collect system calls, start as root with --plugins +syscalls.",
	.enter = "open",
	.ask = ask,
	.act = act,
	.highlight = stretch_rows_highlight,
	.describe = describe,
	.caption = caption,
};
