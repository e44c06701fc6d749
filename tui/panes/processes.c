/*
 * The Processes pane: a table like htop's, as a list or as a tree, with each process's history and
 * what it is doing. Enter profiles the process.
 */
#include "views/processes/processes.h"
#include "tui/panes/pane.h"

#define ROW struct process_row

/* While the view is live, the figures describe this much of the newest time. */
#define RECENT_NS (2 * SECOND)
#define HISTORY_NS (30 * SECOND)
/* Less than this share of a core is left blank in the history. */
#define LEAST_SHOWN_CORES 0.005

enum {
	LIST,
	TREE
};

static struct label state_letter(struct grid_cell cell)
{
	static const char *const letters[][2] = { { "running", "R" }, { "runnable", "R" },
						  { "blocked", "D" }, { "sleeping", "S" },
						  { "stopped", "T" }, { "ended", "X" } };
	for (size_t i = 0; i < COUNT_OF(letters); i++)
		if (strcmp(((const ROW *)cell.row)->state, letters[i][0]) == 0)
			return label_printf("%s", letters[i][1]);
	return label_printf("?");
}

static struct label cpu_label(struct grid_cell cell)
{
	return label_printf(
		"%s%.1f", cell.value > 0 && table_is_estimated(cell.table, AT(cpu_pct)) ? "~" : "",
		cell.value);
}

static struct label time_label(struct grid_cell cell)
{
	int64_t tenths = (int64_t)cell.value / (100 * MS);
	int64_t minutes = tenths / 600;
	if (minutes >= 6000)
		return label_printf("%" PRId64 "h", minutes / 60);
	if (minutes >= 60)
		return label_printf("%" PRId64 "h%02d:%02d", minutes / 60, (int)(minutes % 60),
				    (int)(tenths / 10 % 60));
	return label_printf("%d:%02d.%d", (int)minutes, (int)(tenths / 10 % 60),
			    (int)(tenths % 10));
}

/* A full block is one core, or as many as the process has used at most. */
static void paint_history(struct pen *pen, struct grid_cell cell)
{
	const float *history = ((const ROW *)cell.row)->history;
	int cells = MIN(pen_room(pen), HISTORY_CELLS);
	double most = 1;
	for (int i = 0; i < HISTORY_CELLS; i++)
		most = fmax(most, history[i]);
	for (int i = 0; i < cells; i++) {
		double cores = 0;
		int first = i * HISTORY_CELLS / cells;
		int end = (i + 1) * HISTORY_CELLS / cells;
		for (int part = first; part < end; part++)
			cores = fmax(cores, history[part]);
		if (cores >= LEAST_SHOWN_CORES)
			pen_glyph(pen, GOOD, level_glyph(cores / most * 7 / 8, false),
				  level_glyph(cores / most, true));
		else
			pen_put(pen, PLAIN, " ");
	}
}

static void paint_activity(struct pen *pen, struct grid_cell cell)
{
	const ROW *row = cell.row;
	if (!row->function) {
		pen_put(pen, row->is_held_up ? WARNING : DIM, text_or_empty(row->activity));
		return;
	}
	struct label share = label_printf(" %.0f%%", row->function_pct);
	pen->end -= (int)strlen(share.text);
	pen_fit_function(pen, ACCENT, row->function);
	pen->end += (int)strlen(share.text);
	pen_put(pen, DIM, share.text);
}

/* The folder of the program is left out if the command is too long with it. */
static void paint_command(struct pen *pen, struct grid_cell cell)
{
	const char *command = ((const ROW *)cell.row)->command;
	const char *name = command;
	for (const char *at = command; *command == '/' && *at && *at != ' '; at++)
		name = *at == '/' ? at + 1 : name;
	if (canvas_width(pen->canvas, command) <= pen_room(pen))
		pen_printf(pen, DIM, "%.*s", (int)(name - command), command);
	pen_put(pen, PLAIN, name);
}

static const struct grid_column columns[] = {
	{ AT(pid), "PID", 7, .style = DIM },
	{ AT(user), "USER", 8, .min_screen_width = 70 },
	{ AT(state), "S", 1, .min_screen_width = 50, .label = state_letter },
	{ AT(nice), "NI", 3, .min_screen_width = 100 },
	{ AT(cpu_pct), "CPU%", 6, .style = BOLD, .label = cpu_label },
	{ AT(resident), "RES", 5, .min_screen_width = 60 },
	{ AT(total_cpu_ns), "TIME", 8, .min_screen_width = 80, .label = time_label },
	{ AT(running_ns), "HISTORY", HISTORY_CELLS, .min_screen_width = 100,
	  .paint = paint_history },
	{ AT(activity), "DOING NOW", 14, 1, .paint = paint_activity },
	{ AT(command), "COMMAND", 10, 1, .paint = paint_command, .is_sortable = true,
	  .is_nested = true },
};

static uint64_t id_of(const void *row)
{
	return ((const ROW *)row)->id;
}

static struct branch_place place_of(const void *row)
{
	return (struct branch_place){ id_of(row), 2 * ((const ROW *)row)->depth, true };
}

/* Each link is 1 + the index of a row, or 0 for none. */
struct links {
	size_t parent, first_child, next_sibling;
	bool is_placed;
};

/* Appends a row and its descendants, and leaves out any that are placed already. */
static ROW *place_branch(const ROW *rows, struct links *links, size_t root, ROW *next)
{
	int depth = 0;
	for (size_t at = root; at;) {
		bool is_new = !links[at].is_placed;
		if (is_new) {
			*next = rows[at - 1];
			next++->depth = depth;
			links[at].is_placed = true;
		}
		if (is_new && links[at].first_child) {
			at = links[at].first_child;
			depth++;
			continue;
		}
		for (; depth && !links[at].next_sibling; depth--)
			at = links[at].parent;
		at = depth ? links[at].next_sibling : 0;
	}
	return next;
}

/* Children follow their parent, in their present order. Reused pids can make parents form a cycle.
 */
static void arrange_as_tree(struct table *table)
{
	const ROW *rows = table->rows;
	size_t count = table->row_count;
	SCOPED(map_free) struct map by_pid = { 0 };
	SCOPED_FREE struct links *links = array_new(count + 1, sizeof(*links));
	SCOPED_FREE ROW *arranged = array_new(count, sizeof(*arranged));
	if (!links || !arranged || !count)
		return;
	for (size_t at = count; at; at--)
		map_set_number(&by_pid, (uint32_t)rows[at - 1].pid, at);
	for (size_t at = count; at; at--) {
		size_t parent = rows[at - 1].ppid > 0
					? map_number(&by_pid, (uint32_t)rows[at - 1].ppid)
					: 0;
		links[at].parent = parent;
		links[at].next_sibling = links[parent].first_child;
		links[parent].first_child = at;
	}
	ROW *next = arranged;
	for (int in_cycle = 0; in_cycle <= 1; in_cycle++)
		for (size_t at = 1; at <= count; at++)
			if (in_cycle || !links[at].parent)
				next = place_branch(rows, links, at, next);
	memcpy(table->rows, arranged, count * sizeof(*arranged));
}

#define NO_PROCESSES "No process is known in this time."

static const struct grid_format tables[] = {
	[LIST] = { &view_process_table, GRID_COLUMNS(columns), NO_PROCESSES, AT(cpu_pct),
		   .row_id = id_of },
	[TREE] = { &view_process_table, GRID_COLUMNS(columns), NO_PROCESSES, AT(cpu_pct),
		   .row_id = id_of, .place = place_of, .arrange = arrange_as_tree },
};

static void ask(const struct pane *pane, struct question *question)
{
	struct query *query = &question->query;
	/* The tree rearranges its table, so the list must not be given the same answer. */
	query->children = pane->mode == TREE;
	/* Inlined functions would need the debug information of every program on the machine. */
	query->no_inline = true;
	if (viewport_follows_run(&pane->selection->view)) {
		query->from_ns = MAX(query->to_ns - RECENT_NS, pane->store->begin_ns);
		query->history_ns = HISTORY_NS;
	}
}

/* The list and the tree share their order, their filter and their current process. */
static void show_view(struct pane *pane, int view)
{
	pane->mode = (size_t)view;
}

static const struct task *current_process(const struct pane *pane)
{
	const ROW *row = pane_row(pane);
	return row ? map_pointer(&pane->store->tasks_by_id, row->id) : NULL;
}

static bool act(struct pane *pane, enum action action)
{
	const struct task *process = current_process(pane);
	if (action == ACTION_ENTER)
		grid_keep_current(&pane->grid);
	if (process && action == ACTION_ENTER)
		pane->request.process = process;
	else if (process && action == ACTION_TAG)
		selection_toggle_tag(pane->selection, process, pane->ui);
	else
		return pane_act(pane, action);
	return true;
}

static void describe(const struct pane *pane, struct buffer *out)
{
	const ROW *row = pane_row(pane);
	if (row)
		buffer_printf(out, "%s (%" PRId64 "), %" PRId64 " thread%s", row->comm, row->pid,
			      row->threads, row->threads == 1 ? "" : "s");
}

static void caption(const struct pane *pane, struct pen *pen)
{
	size_t count = pane->grid.table ? pane->grid.table->row_count : 0;
	if (count > 1)
		pen_printf(pen, DIM, ", %zu processes", count);
}

const struct pane_type pane_processes = {
	TAB_PROCESSES,
	{ "List", "Tree" },
	PANE_TABLES(tables),
	.enter = "profile it",
	.hints = { { ACTION_SIGNAL, "signal" } },
	.show_view = show_view,
	.ask = ask,
	.act = act,
	.process = current_process,
	.describe = describe,
	.caption = caption,
};
