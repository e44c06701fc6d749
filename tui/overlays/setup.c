/*
 * Lists the analyses, and then every plugin followed by its options, and applies the user's changes
 * through the session.
 */
#include "tui/overlays/setup.h"

#include "base/option.h"

#define NAME_WIDTH 22
#define VALUE_WIDTH 16

/* One row of the list. */
struct item {
	struct plugin *plugin;               /* NULL past the last row. */
	const struct lanetop_option *option; /* NULL in the plugin's own row. */
};

/* A plugin that is off is not loaded until this function needs its options. */
static struct item item_at(const struct session *session, int row)
{
	VEC_EACH(plugin, &session_registry(session)->plugins) {
		plugin_load(*plugin);
		if (row <= (int)(*plugin)->options.count)
			return (struct item){ *plugin,
					      row ? &(*plugin)->options.items[row - 1] : NULL };
		row -= 1 + (int)(*plugin)->options.count;
	}
	return (struct item){ 0 };
}

static int count_items(const struct session *session)
{
	int count = 0;
	while (item_at(session, count).plugin)
		count++;
	return count;
}

/* In the list, the analyses and a heading come before the plugins. */
static struct item item_in_row(const struct setup *setup, int row)
{
	return row > setup->analysis_count
		       ? item_at(setup->session, row - setup->analysis_count - 1)
		       : (struct item){ 0 };
}

static int count_rows(const struct setup *setup)
{
	return setup->analysis_count + 1 + count_items(setup->session);
}

static void toggle_plugin(struct setup *setup, struct plugin *plugin)
{
	struct error error;
	if (session_state(setup->session) == RUN_FINISHED) {
		ui_warn(setup->ui, "The run has ended.");
	} else if (session_plugin_is_on(setup->session, plugin)) {
		session_disable_plugin(setup->session, plugin);
		ui_inform(setup->ui, "%s is off.", plugin->name);
	} else if (session_enable_plugin(setup->session, plugin, &error) != 0) {
		ui_warn(setup->ui, "%s", error.text);
	} else {
		ui_inform(setup->ui, "%s is on.", plugin->name);
	}
}

/* Sets the option in the current row. */
static void set_value(void *user, const char *text)
{
	struct setup *setup = user;
	struct item item = item_in_row(setup, setup->list.row);
	struct error error;
	if (!text || !item.option)
		return;
	if (session_set_option(setup->session, item.plugin, item.option, text, &error) != 0)
		ui_warn(setup->ui, "%s", error.text);
	else
		ui_inform(setup->ui, "To use this in the next run, add --set %s.%s=%s",
			  item.plugin->name, item.option->name, text);
}

/* Finds a plugin that is off and that has a boolean option named "ptrace". */
static struct item find_ptrace_option(struct session *session)
{
	struct item item;
	for (int row = 0;
	     session_state(session) != RUN_FINISHED && (item = item_at(session, row)).plugin; row++)
		if (item.option && item.option->type == LANETOP_OPTION_BOOLEAN &&
		    strcmp(item.option->name, "ptrace") == 0 &&
		    !session_plugin_is_on(session, item.plugin))
			return item;
	return (struct item){ 0 };
}

bool setup_offers_ptrace(struct session *session)
{
	return find_ptrace_option(session).plugin != NULL;
}

void setup_use_ptrace(struct session *session, struct ui *ui)
{
	struct item item = find_ptrace_option(session);
	struct error error;
	if (!item.plugin)
		ui_warn(ui, "ptrace is only for a live run in which the sampler could not start.");
	else if (session_set_option(session, item.plugin, item.option, "yes", &error) != 0 ||
		 session_enable_plugin(session, item.plugin, &error) != 0)
		ui_warn(ui, "%s", error.text);
}

/* A boolean or a choice moves to its next value. Any other option opens a prompt. */
static void edit_option(struct setup *setup, struct item item)
{
	const struct lanetop_option *option = item.option;
	const char *value = session_option(setup->session, item.plugin, option);
	char next[128];
	int64_t number;
	option_parse(option, value, &number, &(struct error){ 0 });
	if (option->type == LANETOP_OPTION_BOOLEAN)
		set_value(setup, number ? "no" : "yes");
	else if (option->type != LANETOP_OPTION_CHOICE)
		prompt_open(&setup->ui->prompt,
			    (struct prompt){ option->name, set_value, .user = setup }, value);
	else if (option_choice(option, number + 1, next, sizeof(next)) ||
		 option_choice(option, 0, next, sizeof(next)))
		set_value(setup, next);
}

static void draw_item(struct session *session, struct pen pen, struct item item)
{
	const struct plugin *plugin = item.plugin;
	if (!plugin)
		return;
	bool on = session_plugin_is_on(session, plugin);
	pen_clear(pen);
	pen_put(&pen, ACCENT | BOLD, pen.background ? ">" : " ");
	struct pen name = pen_take(&pen, NAME_WIDTH);
	if (!item.option) {
		if (plugin->status)
			pen_put(&name, BAD, " [!] ");
		else
			pen_put(&name, on ? GOOD | BOLD : DIM, on ? " [x] " : " [ ] ");
		pen_put(&name, BOLD, plugin->name);
		pen_put(&pen, plugin->status ? BAD : PLAIN,
			plugin->status ? plugin->problem.text : plugin->abi.description);
		return;
	}
	struct pen value = pen_take(&pen, VALUE_WIDTH);
	value.end--;
	pen_printf(&name, on ? PLAIN : DIM, "       %s", item.option->name);
	pen_put(&value, on ? ACCENT : DIM, session_option(session, plugin, item.option));
	pen_put(&pen, DIM, item.option->help);
}

static void draw_explanation(const struct ui *ui, struct pen pen,
			     const struct lanetop_option *option)
{
	pen_printf(&pen, ACCENT, " %s", ui_key(ui, ACTION_ENTER).text);
	if (!option)
		pen_put(&pen, DIM, " turns this plugin on or off for the rest of the run");
	else if (option->type == LANETOP_OPTION_INTEGER)
		pen_printf(&pen, DIM, " edits the value, from %jd to %jd; the default is %s",
			   (intmax_t)option->min, (intmax_t)option->max, option->fallback);
	else if (option->type == LANETOP_OPTION_CHOICE)
		pen_printf(&pen, DIM, " chooses the next of %s", option->choices);
	else
		pen_printf(&pen, DIM, " changes the value; the default is %s", option->fallback);
}

static void draw_analysis(const struct setup *setup, struct pen pen,
			  const struct analysis *analysis)
{
	pen_clear(pen);
	pen_put(&pen, ACCENT | BOLD, pen.background ? ">" : " ");
	pen_put(&pen, analysis == setup->running ? GOOD | BOLD : DIM,
		analysis == setup->running ? " (x) " : " ( ) ");
	pen_printf_right(&pen, DIM, "  preset %s ", analysis->preset);
	pen_put(&pen, BOLD, analysis->question);
}

static void draw_heading(struct pen pen, const char *title, const char *words)
{
	pen_put(&pen, ACCENT | SOLID, title);
	pen_printf(&pen, BOLD, " %s ", words);
	pen_fill(&pen, BORDER, "─", "-");
}

void setup_draw(struct setup *setup, struct rect area)
{
	struct canvas *canvas = &setup->ui->canvas;
	struct list *list = &setup->list;
	list_fit(list, count_rows(setup), area.height - 4);
	draw_heading(pen_at(canvas, area, 0), " Setup ", "What do you want to find out?");
	for (int row = list->top; row < MIN(list->count, list->top + list->height); row++) {
		struct pen pen = pen_at(canvas, area, row - list->top + 1);
		pen.background = row == list->row ? ON_SELECTED : 0;
		if (row < setup->analysis_count)
			draw_analysis(setup, pen, &setup->analyses[row]);
		else if (row == setup->analysis_count)
			draw_heading(pen, "", "Or set up the plugins one by one");
		else
			draw_item(setup->session, pen, item_in_row(setup, row));
	}
	struct item item = item_in_row(setup, list->row);
	struct rect text = { area.y + area.height - 3, area.x + 1, 2, area.width - 2 };
	struct pen last = pen_at(canvas, area, area.height - 1);
	if (item.plugin) {
		const char *about = item.plugin->status ? item.plugin->problem.text
							: item.plugin->abi.description;
		canvas_put_wrapped(canvas, text, PLAIN,
				   item.option ? item.option->help
				   : about     ? about
					       : "");
		draw_explanation(setup->ui, last, item.option);
	} else if (list->row < setup->analysis_count) {
		canvas_put_wrapped(canvas, text, PLAIN, setup->analyses[list->row].description);
		pen_printf(&last, ACCENT, " %s", ui_key(setup->ui, ACTION_ENTER).text);
		pen_put(&last, DIM, " collects this from now on, and shows the answer");
	}
}

static const struct analysis *switch_to(struct setup *setup, const struct analysis *analysis)
{
	struct error error;
	if (session_state(setup->session) == RUN_FINISHED) {
		ui_warn(setup->ui, "The run has ended, so this shows what was collected.");
		return analysis;
	}
	setup->running = analysis;
	if (session_choose_plugins(setup->session, &analysis->plugins, &error) != 0)
		ui_warn(setup->ui, "%s", error.text);
	else
		ui_inform(setup->ui, "Now collecting as with --preset %s.", analysis->preset);
	return analysis;
}

const struct analysis *setup_act(struct setup *setup, enum action action)
{
	struct list *list = &setup->list;
	struct item item = item_in_row(setup, list->row);
	list->count = count_rows(setup);
	if (list_move(list, action) && list->row == setup->analysis_count)
		list_move(list, action == ACTION_UP ? ACTION_UP : ACTION_DOWN);
	if (action != ACTION_ENTER && action != ACTION_TAG)
		return NULL;
	if (list->row < setup->analysis_count)
		return switch_to(setup, &setup->analyses[list->row]);
	if (item.option)
		edit_option(setup, item);
	else if (item.plugin)
		toggle_plugin(setup, item.plugin);
	return NULL;
}

bool setup_click(struct setup *setup, int row)
{
	struct list *list = &setup->list;
	int clicked = list->top + row - 1;
	bool was_current = clicked == list->row;
	if (row > 0 && row <= list->height && clicked < list->count &&
	    clicked != setup->analysis_count)
		list->row = clicked;
	return was_current;
}
