/* Builds a table for each of the lists, and prints it like any view. */
#include "cli/commands.h"

#include <unistd.h>

#include "base/nearest.h"
#include "cli/output.h"
#include "perf/events/event_list.h"
#include "perf/events/probe.h"
#include "tracefs/tracepoints.h"
#include "views/views.h"

struct listed {
	const char *name, *detail, *description;
};
#define ROW struct listed

static void put_event(void *user, const char *name, const char *description)
{
	struct error why;
	bool kernel_denied;
	if (perf_probe_counting(name, &kernel_denied, &why) == 0)
		TABLE_ADD((struct table *)user, name, kernel_denied ? "user" : "user,kernel",
			  description);
}

static void put_tracepoint(void *user, const char *name)
{
	TABLE_ADD((struct table *)user, name, "kernel", "Tracepoint");
}

static void list_events(struct options *options, struct table *table)
{
	(void)options;
	struct error why;
	bool kernel_denied;
	if (perf_probe(NULL, &kernel_denied, &why) != 0) {
		table_note(table, "No event can be opened on this machine: %s.", why.text);
		return;
	}
	event_name_list(put_event, table);
	int tracefs_fd =
		perf_probe("sched:sched_switch", &kernel_denied, &why) == 0 ? tracefs_open() : -1;
	if (tracefs_fd < 0) {
		table_note(table, "No tracepoint can be opened on this machine: %s.", why.text);
		return;
	}
	tracefs_list(tracefs_fd, put_tracepoint, table);
	close(tracefs_fd);
}

static void list_plugins(struct options *options, struct table *table)
{
	VEC_EACH(plugin, &options->config.registry.plugins) {
		const char *state = config_has_plugin(&options->config, *plugin) ? "on" : "off";
		if (plugin_load(*plugin) != 0)
			TABLE_ADD(table, (*plugin)->name, "broken", (*plugin)->problem.text);
		else
			TABLE_ADD(table, (*plugin)->name, state, (*plugin)->abi.description);
	}
}

static void list_presets(struct options *options, struct table *table)
{
	SCOPED_GROUPS GROUPS(struct listed) presets = { 0 };
	VEC_EACH(entry, &options->config.entries) {
		if (!entry->preset)
			continue;
		struct listed *preset = GROUP_FOR(&presets, hash_text(0, entry->preset),
						  (struct listed){ entry->preset, "", "" });
		bool in_main = preset && strcmp(entry->section, SECTION_MAIN) == 0;
		if (in_main && strcmp(entry->key, "plugins") == 0)
			preset->detail = entry->value;
		if (in_main && strcmp(entry->key, "description") == 0)
			preset->description = entry->value;
	}
	VEC_EACH(preset, &presets)
		TABLE_ADD(table, preset->name, preset->detail, preset->description);
	table_sort(table, AT(name), false);
}

static void list_views(struct options *options, struct table *table)
{
	(void)options;
	for (const struct view *const *view = views; *view; view++) {
		char filters[64];
		unsigned can = (*view)->filters;
		snprintf(filters, sizeof(filters), "%s%s%s", can & FILTER_TASKS ? "tasks" : "",
			 can & FILTER_CPUS ? ",cpu" : "", can & FILTER_CODE ? ",code" : "");
		TABLE_ADD(table, (*view)->name, filters, (*view)->description);
	}
}

static const struct topic {
	const char *name, *detail;
	void (*list)(struct options *options, struct table *table);
} topics[] = {
	{ "plugins", "state", list_plugins },
	{ "presets", "plugins", list_presets },
	{ "views", "filters", list_views },
	{ "events", "modes", list_events },
};

static int print_topic(struct output *output, struct options *options, const struct topic *topic,
		       struct error *error)
{
	const struct column columns[] = { COLUMN(name, TEXT),
					  NAMED_COLUMN(topic->detail, detail, TEXT),
					  COLUMN(description, TEXT) };
	SCOPED(table_free) struct table table = { .view = topic->name, .timeless = true };
	TABLE_ADD_COLUMNS(&table, columns);
	topic->list(options, &table);
	return table_failed(&table) ? error_no_memory(error) : output_table(output, &table, error);
}

int command_list(struct options *options, struct error *error)
{
	struct nearest nearest = { .typed = options->operands.count ? options->operands.items[0]
								    : "" };
	const struct topic *chosen = NULL;
	for (size_t i = 0; i < COUNT_OF(topics); i++) {
		nearest_offer(&nearest, topics[i].name);
		chosen = strcmp(topics[i].name, nearest.typed) == 0 ? &topics[i] : chosen;
	}
	if (options->operands.count && !chosen)
		return error_set(error, -EUSAGE, "there is no list of '%s'; the nearest is '%s'",
				 nearest.typed, nearest.best);
	if (!chosen && options->format && options->format->one_view)
		return error_set(error, -EUSAGE, "%s holds only one list; name the list to print",
				 options->format->name);

	struct output output;
	int err = output_open(&output, options, error);
	for (size_t i = 0; !err && i < COUNT_OF(topics); i++)
		if (!chosen || chosen == &topics[i])
			err = print_topic(&output, options, &topics[i], error);
	return output_close(&output, err, error);
}
