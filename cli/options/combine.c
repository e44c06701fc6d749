/* What the flags mean together: the checks across them, and the settings that they imply. */
#include <string.h>

#include "cli/options/options.h"

static bool has_last_rate(const struct options *options, const struct sampled_event *event)
{
	return event->rate == options->rate.rate;
}

/* The last rate is in the settings. An event that followed another carries that in its name. */
static int add_events(struct options *options, struct error *error)
{
	struct buffer list = { 0 };
	VEC_EACH(event, &options->events) {
		bool has_rate = event->rate && !has_last_rate(options, event);
		buffer_printf(&list,
			      event->is_group || (has_rate && strchr(event->names, ',')) ? "%s{%s}"
											 : "%s%s",
			      list.size ? "," : "", event->names);
		if (has_rate)
			buffer_printf(&list, "@%s%s", event->rate, event->is_period ? "" : "Hz");
	}
	int err = options->events.count ? flags_add_setting(options, "-e",
							    options->command->bit == FOR_STAT
								    ? "pmu_counters.events"
								    : "cpu_sampler.event",
							    buffer_text(&list), error)
					: 0;
	buffer_free(&list);
	return err;
}

/* stat takes a preset's events, and none of its other plugins. */
static int choose_plugins(struct options *options)
{
	struct config *config = &options->config;
	bool names_plugins = false;
	VEC_EACH(entry, &config->entries)
		names_plugins |= strcmp(entry->key, "plugins") == 0;
	bool collects = options->command->takes_target || options->command->bit == FOR_CONFIG;
	if ((collects && options->query.snapshot &&
	     flags_add_setting(options, "--snapshot", "plugins=+frames", NULL, NULL)) ||
	    (collects && options->query.filter.marker &&
	     flags_add_setting(options, "--marker", "plugins=+markers", NULL, NULL)))
		return -ENOMEM;
	if (options->command->bit != FOR_STAT)
		return options->target.all || options->target.cgroup
			       ? config_add(config, LAYER_BUILT_IN, "the default", SECTION_MAIN,
					    "preset", "top")
			       : 0;
	/* A filter needs the threads apart. */
	int err = filter_has_tasks(&options->query.filter)
			  ? config_add(config, LAYER_FLAGS, "stat", "pmu_counters", "per_thread",
				       "yes")
			  : 0;
	if (!err)
		err = config_add(config, LAYER_BUILT_IN, "the default", SECTION_MAIN, "preset",
				 "stat");
	return err || names_plugins ? err
				    : config_add(config, LAYER_FLAGS, "stat", SECTION_MAIN,
						 "plugins", "pmu_counters");
}

static int check_pairs(const struct options *options, struct error *error)
{
	if (options->query.from_ns >= options->query.to_ns)
		return error_set(error, -EUSAGE,
				 "--from is not before --to, so the range is empty; swap them");
	if (options->keep && !options->rotate_ns)
		return error_set(
			error, -EUSAGE,
			"--keep counts the files of --rotate; add that, as in --rotate 60s");
	if (options->as_tree && options->command->bit == FOR_DIFF)
		return error_set(error, -EUSAGE, "diff cannot compare trees; use --children");
	if (options->run.paused && options->run.delay_ns)
		return error_set(error, -EUSAGE,
				 "--paused waits for you and --delay for a time; give one of them");
	VEC_EACH(view, &options->views)
		if ((*view == &view_calls || *view == &view_source) && !options->query.function)
			return error_set(error, -EUSAGE,
					 "the %s view is of one function; name it with --function",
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
		return error_set(error, -EUSAGE,
				 "a snapshot is written as a folder; record it, and use `lanetop "
				 "export --format snapshot -o FOLDER`");
	if (format->write && options->interval_ns)
		return error_set(
			error, -EUSAGE,
			"%s holds one range; use `lanetop record --rotate`, and export each file",
			format->name);
	if ((format->write || format->one_report) && options->command->bit & (FOR_DIFF | FOR_LIST))
		return error_set(error, -EUSAGE, "%s cannot hold this; use text, csv or json",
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
	options->target.processes = options->processes.data;
	options->target.threads = options->threads.data;
	struct target_options *target = &options->target;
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
		err = flags_add_setting(options, "--symdir", "symdir", options->symdirs.data,
					error);
	if (!err && options->plugin_path.size)
		err = flags_add_setting(options, "--plugin-path", "plugin_path",
					options->plugin_path.data, error);
	return err ? error_no_memory(error) : 0;
}
