/* Refuses flags that conflict, and turns the lists that the flags gathered into settings. */
#include "cli/options/combine.h"

#include "views/views.h"

/*
 * The last -f or -c is already in the settings, where it applies to every event. An event that
 * followed an earlier -f or -c gets that rate appended to its name, as in "cycles@99Hz".
 */
static int add_events(struct options *options, struct error *error)
{
	struct buffer list = { 0 };
	VEC_EACH(event, &options->events) {
		bool has_rate = event->rate && event->rate != options->rate.rate;
		buffer_printf(&list,
			      event->is_group || (has_rate && strchr(event->names, ',')) ? "%s{%s}"
											 : "%s%s",
			      list.size ? "," : "", event->names);
		if (has_rate)
			buffer_printf(&list, "@%s%s", event->rate, event->is_period ? "" : "Hz");
	}
	const char *key =
		options->command->bit == FOR_STAT ? "pmu_counters.events" : "cpu_sampler.event";
	int err = options->events.count
			  ? options_add_setting(options, "-e", key, buffer_text(&list), error)
			  : 0;
	buffer_free(&list);
	return err;
}

static int set_default_preset(struct config *config, const char *preset)
{
	return config_add(config, LAYER_BUILT_IN, "the default", SECTION_MAIN, "preset", preset);
}

/* Adds the plugins and the default preset that the command and its flags need. */
static int choose_plugins(struct options *options)
{
	struct config *config = &options->config;
	bool names_plugins = false;
	VEC_EACH(entry, &config->entries)
		names_plugins |= strcmp(entry->key, "plugins") == 0;
	bool collects = options->command->takes_target || options->command->bit == FOR_CONFIG;
	if ((collects && options->query.snapshot &&
	     options_add_setting(options, "--snapshot", "plugins=+frames", NULL, NULL)) ||
	    (collects && options->query.filter.marker &&
	     options_add_setting(options, "--marker", "plugins=+markers", NULL, NULL)))
		return -ENOMEM;
	const struct target_options *target = &options->session.target;
	if (options->command->bit != FOR_STAT)
		return target->all || target->cgroup ? set_default_preset(config, "top") : 0;
	/* To filter by thread, stat has to count each thread separately. */
	if (filter_has_tasks(&options->query.filter) &&
	    options_add_setting(options, "stat", "pmu_counters.per_thread=yes", NULL, NULL))
		return -ENOMEM;
	/* From a preset, stat takes the events to count, but not the other plugins. */
	if (!names_plugins &&
	    options_add_setting(options, "stat", "plugins=pmu_counters", NULL, NULL))
		return -ENOMEM;
	return set_default_preset(config, "stat");
}

/* Returns why two of the flags cannot be used together, or NULL. */
static const char *find_conflict(const struct options *options)
{
	if (options->query.from_ns >= options->query.to_ns)
		return "--from is not before --to, so the range is empty; swap them";
	if (options->keep && !options->rotate_ns)
		return "--keep applies to the files that --rotate writes; add --rotate 60s, for "
		       "example";
	if (options->as_tree && options->command->bit == FOR_DIFF)
		return "diff cannot compare trees; use --children";
	if (options->session.run.paused && options->session.run.delay_ns)
		return "--paused and --delay both say when collection starts; give only one of "
		       "them";
	return NULL;
}

static int check_pairs(const struct options *options, struct error *error)
{
	if (find_conflict(options))
		return error_set(error, -EUSAGE, "%s", find_conflict(options));
	VEC_EACH(view, &options->views)
		if ((*view == &view_calls || *view == &view_source) && !options->query.function)
			return error_set(
				error, -EUSAGE,
				"the %s view describes one function; name that with --function",
				(*view)->name);
	return 0;
}

static int check_format(const struct options *options, struct error *error)
{
	const struct format *format = options->format;
	if (format->one_view && options->views.count > 1)
		return error_set(error, -EUSAGE,
				 "%s takes one view; name one, or use --format json", format->name);
	if (format->write_folder && (options->command->bit != FOR_REPORT || !options->output ||
				     strcmp(options->output, "-") == 0))
		return error_set(
			error, -EUSAGE,
			"a snapshot is written as a folder; record first, then use `lanetop "
			"export --format snapshot -o FOLDER`");
	if (format->write && options->interval_ns)
		return error_set(error, -EUSAGE,
				 "%s holds one range, so it cannot be used with --interval; use "
				 "`lanetop record --rotate`, and export each file",
				 format->name);
	if ((format->write || format->one_report) && options->command->bit & (FOR_DIFF | FOR_LIST))
		return error_set(error, -EUSAGE,
				 "this command cannot write %s; use text, csv or json",
				 format->name);
	const struct view *only = format->only_view;
	if (only && (options->command->bit == FOR_LIST ||
		     (options->views.count && options->views.items[0] != only)))
		return error_set(error, -EUSAGE, "%s holds only the %s view; choose another format",
				 format->name, only->name);
	return 0;
}

int flags_combine(struct options *options, struct error *error)
{
	struct target_options *target = &options->session.target;
	target->processes = options->processes.data;
	target->threads = options->threads.data;
	/* With no command word and no target, lanetop shows the whole machine. */
	target->all |= options->command->bit == FOR_LIVE && !target->launch.argv &&
		       !target->processes && !target->threads && !target->cgroup && !target->app;
	if (choose_plugins(options) != 0)
		return error_no_memory(error);
	if (!options->format && options->output && strcmp(options->command->name, "export") == 0)
		options->format = format_of_path(options->output);
	int err = check_pairs(options, error);
	if (!err && options->format)
		err = check_format(options, error);
	if (err)
		return err;

	const struct view *only = options->format ? options->format->only_view : NULL;
	err = only && !options->views.count && !VEC_PUSH(&options->views, only)
		      ? -ENOMEM
		      : add_events(options, error);
	if (!err && options->symdirs.size)
		err = options_add_setting(options, "--symdir", "symdir", options->symdirs.data,
					  error);
	if (!err && options->plugin_path.size)
		err = options_add_setting(options, "--plugin-path", "plugin_path",
					  options->plugin_path.data, error);
	return err ? error_no_memory(error) : 0;
}
