/* The Setup screen: turns plugins on and off and edits their options, during the run. */
#include <stdlib.h>
#include <string.h>

#include "base/option.h"
#include "tui/screen.h"

#define NAME_WIDTH 22
#define VALUE_WIDTH 16

/* A plugin, or one of its options. A plugin's row is followed by those of its options. */
struct item {
	struct plugin *plugin;
	const struct lanetop_option *option;
	char *value;
};

struct setup {
	VEC(struct item) items;
};

void setup_free(struct setup *setup)
{
	if (!setup)
		return;
	VEC_EACH(item, &setup->items)
		free(item->value);
	VEC_FREE(&setup->items);
	free(setup);
}

static bool add_plugin(struct setup *setup, const struct tui_options *options,
		       struct plugin *plugin)
{
	plugin_load(plugin);
	if (!VEC_PUSH(&setup->items, (struct item){ .plugin = plugin }))
		return false;
	VEC_EACH(option, &plugin->options) {
		char *value = strdup(options->setting(options->user, plugin->name, option));
		if (!value || !VEC_PUSH(&setup->items, (struct item){ plugin, option, value })) {
			free(value);
			return false;
		}
	}
	return true;
}

/* Plugins that are off are loaded only now. */
static struct setup *setup_of(struct screen *screen)
{
	if (screen->setup)
		return screen->setup;
	struct setup *setup = calloc(1, sizeof(*setup));
	VEC_EACH(plugin, &screen->options->registry->plugins)
		if (setup && !add_plugin(setup, screen->options, *plugin)) {
			setup_free(setup);
			setup = NULL;
		}
	return screen->setup = setup;
}

static struct item *current_item(struct screen *screen)
{
	struct setup *setup = setup_of(screen);
	return setup && screen->overlay_list.row < (int)setup->items.count
		       ? &setup->items.items[screen->overlay_list.row]
		       : NULL;
}

static int turn_on(struct screen *screen, const struct item *item, struct error *error)
{
	const struct plugin *plugin = item->plugin;
	const char **values = calloc(plugin->options.count + 1, sizeof(*values));
	if (!values)
		return error_no_memory(error);
	const struct item *first =
		item->option ? item - (item->option - plugin->options.items) : item + 1;
	for (size_t i = 0; i < plugin->options.count; i++)
		values[i] = first[i].value;
	int err = scheduler_enable(screen->options->scheduler, plugin, values, error);
	free(values);
	return err;
}

static void toggle_plugin(struct screen *screen, const struct item *item)
{
	struct error error = item->plugin->problem;
	if (scheduler_state(screen->options->scheduler) == RUN_FINISHED) {
		screen_say(screen, true, "The run has ended.");
	} else if (scheduler_is_enabled(screen->options->scheduler, item->plugin)) {
		scheduler_disable(screen->options->scheduler, item->plugin);
		screen_say(screen, false, "%s is off.", item->plugin->name);
	} else if (item->plugin->status || turn_on(screen, item, &error) != 0) {
		screen_say(screen, true, "%s", error.text);
	} else {
		screen_say(screen, false, "%s is on.", item->plugin->name);
	}
}

/* If the plugin does not open with the new value, it goes on with the old one. */
static void set_value(struct screen *screen, const char *text)
{
	struct item *item = current_item(screen);
	char *other = item && text ? strdup(text) : NULL;
	if (!other)
		return;
	struct error error;
	int64_t number;
	int err = option_parse(item->option, other, &number, &error);
	bool restarts = !err && scheduler_state(screen->options->scheduler) != RUN_FINISHED &&
			scheduler_is_enabled(screen->options->scheduler, item->plugin);
	char *before = item->value;
	item->value = other;
	if (restarts)
		err = turn_on(screen, item, &error);
	if (err) {
		screen_say(screen, true, "%s", error.text);
		item->value = before;
	} else {
		screen_say(screen, false, "For the next run: --set %s.%s=%s", item->plugin->name,
			   item->option->name, other);
	}
	free(err ? other : before);
	if (err && restarts)
		turn_on(screen, item, &error);
}

/* The option, of a plugin that is off, that would let it sample with ptrace. */
static struct item *ptrace_item(struct screen *screen)
{
	struct scheduler *scheduler = screen->options->scheduler;
	struct setup *setup =
		scheduler && screen->run_state != RUN_FINISHED ? setup_of(screen) : NULL;
	if (!setup)
		return NULL;
	VEC_EACH(item, &setup->items)
		if (item->option && item->option->type == LANETOP_OPTION_BOOLEAN &&
		    strcmp(item->option->name, "ptrace") == 0 &&
		    !scheduler_is_enabled(scheduler, item->plugin))
			return item;
	return NULL;
}

bool setup_offers_ptrace(struct screen *screen)
{
	return ptrace_item(screen) != NULL;
}

void setup_use_ptrace(struct screen *screen)
{
	struct item *item = ptrace_item(screen);
	char *yes = item ? strdup("yes") : NULL;
	struct error error;
	if (!yes) {
		screen_say(screen, true, "No sampler is waiting for ptrace.");
		return;
	}
	free(item->value);
	item->value = yes;
	if (turn_on(screen, item, &error) != 0)
		screen_say(screen, true, "%s", error.text);
}

static void edit_option(struct screen *screen, const struct item *item)
{
	const struct lanetop_option *option = item->option;
	char next[128];
	int64_t number;
	option_parse(option, item->value, &number, &(struct error){ 0 });
	if (option->type == LANETOP_OPTION_BOOLEAN)
		set_value(screen, number ? "no" : "yes");
	else if (option->type != LANETOP_OPTION_CHOICE)
		prompt_open(screen, (struct prompt){ option->name, .ended = set_value },
			    item->value);
	else if (option_choice(option, number + 1, next, sizeof(next)) ||
		 option_choice(option, 0, next, sizeof(next)))
		set_value(screen, next);
}

static void draw_item(struct screen *screen, struct pen pen, const struct item *item)
{
	const struct plugin *plugin = item->plugin;
	bool on = scheduler_is_enabled(screen->options->scheduler, plugin);
	struct pen blank = pen;
	pen_fill(&blank, PLAIN, " ", " ");
	pen_put(&pen, ACCENT | BOLD, pen.backdrop ? ">" : " ");
	struct pen name = pen_take(&pen, NAME_WIDTH);
	if (!item->option) {
		pen_put(&name,
			plugin->status ? BAD
			: on           ? GOOD | BOLD
				       : DIM,
			plugin->status ? " [!] "
			: on           ? " [x] "
				       : " [ ] ");
		pen_fit(&name, BOLD, plugin->name);
		pen_fit(&pen, plugin->status ? BAD : PLAIN,
			plugin->status ? plugin->problem.text : plugin->abi.description);
		return;
	}
	struct pen value = pen_take(&pen, VALUE_WIDTH);
	value.end--;
	pen_printf(&name, on ? PLAIN : DIM, "       %s", item->option->name);
	pen_fit(&value, on ? ACCENT : DIM, item->value);
	pen_fit(&pen, DIM, item->option->help);
}

static void draw_explanation(struct screen *screen, struct pen pen, const struct item *item)
{
	const struct lanetop_option *option = item->option;
	pen_put(&pen, PLAIN, " ");
	pen_put(&pen, ACCENT, screen_key(screen, ACTION_ENTER).text);
	if (!option)
		pen_put(&pen, DIM, " turns it on or off, from now on");
	else if (option->type == LANETOP_OPTION_INTEGER)
		pen_printf(&pen, DIM, " edits it: from %jd to %jd, by default %s",
			   (intmax_t)option->min, (intmax_t)option->max, option->fallback);
	else if (option->type == LANETOP_OPTION_CHOICE)
		pen_printf(&pen, DIM, " takes the next of %s", option->choices);
	else
		pen_printf(&pen, DIM, " changes it; by default %s", option->fallback);
}

static void draw(struct screen *screen, struct rect area)
{
	const struct setup *setup = setup_of(screen);
	struct list *list = &screen->overlay_list;
	list_fit(list, setup ? (int)setup->items.count : 0, area.height - 3);
	struct pen pen = pen_at(&screen->canvas, area, 0);
	pen_put(&pen, ACCENT | SOLID, " Setup ");
	pen_fill(&pen, FRAME, "─", "-");
	for (int row = list->top; setup && row < MIN(list->count, list->top + list->height);
	     row++) {
		pen = pen_at(&screen->canvas, area, row - list->top + 1);
		pen.backdrop = row == list->row ? ON_SELECTED : 0;
		draw_item(screen, pen, &setup->items.items[row]);
	}
	const struct item *item = current_item(screen);
	if (!item)
		return;
	pen = pen_at(&screen->canvas, area, area.height - 2);
	pen_printf(&pen, PLAIN, " %s", item->option ? item->option->help : item->plugin->path);
	draw_explanation(screen, pen_at(&screen->canvas, area, area.height - 1), item);
}

static void act(struct screen *screen, enum action action)
{
	const struct item *item = current_item(screen);
	if (!item)
		return;
	screen->overlay_list.count = (int)screen->setup->items.count;
	if (list_move(&screen->overlay_list, action) ||
	    (action != ACTION_ENTER && action != ACTION_TAG))
		return;
	if (item->option)
		edit_option(screen, item);
	else
		toggle_plugin(screen, item);
}

const struct overlay overlay_setup = { draw, act };
