/* Refuses flags that conflict, and turns the lists that the flags gathered into settings. */
#include "cli/options/combine.h"

#include <unistd.h>

#include "views/views.h"

/*
 * The last -f or -c is already in the settings, where it applies to every event. An event that
 * followed an earlier -f or -c gets that rate appended to its name, as in "cycles@99Hz".
 */
static void add_events(struct options *options)
{
	SCOPED(buffer_free) struct buffer list = { 0 };
	VEC_EACH(event, &options->events) {
		bool has_rate = event->rate && event->rate != options->rate.rate;
		bool has_braces = event->is_group || (has_rate && strchr(event->names, ','));
		buffer_printf(&list, has_braces ? "%s{%s}" : "%s%s", list.size ? "," : "",
			      event->names);
		if (has_rate)
			buffer_printf(&list, "@%s%s", event->rate, event->is_period ? "" : "Hz");
	}
	bool counts = options->command->bit == FOR_STAT;
	if (options->events.count)
		options_add_setting(options, "-e",
				    counts ? "pmu_counters.events" : "cpu_sampler.event",
				    buffer_text(&list));
}

static bool asks_for(const struct options *options, enum instance_kind kind)
{
	bool asks = options->query.of.kind == kind;
	VEC_EACH(trigger, &options->triggers)
		asks |= trigger->type == TRIGGER_INSTANCE && trigger->kind == kind;
	VEC_EACH(view, &options->views)
		asks |= kind == INSTANCES_SYSCALLS && *view == &view_syscalls;
	return asks;
}

static bool asks_for_markers(const struct options *options)
{
	bool asks = options->query.filter.marker;
	VEC_EACH(trigger, &options->triggers)
		asks |= trigger->type == TRIGGER_INSTANCE && trigger->kind == INSTANCES_MARKERS &&
			!trigger->is_probe;
	return asks;
}

/* Adds the plugins whose records the flags ask about. */
static void add_implied_plugins(struct options *options)
{
	if (options->query.snapshot || options->replacements || asks_for(options, INSTANCES_FRAMES))
		options_add_setting(options, "the flags", "plugins", "+frames");
	if (options->replacements)
		options_add_setting(options, "--replace-shader", "frames.replace_shader",
				    options->replacements);
	if (asks_for_markers(options))
		options_add_setting(options, "the flags", "plugins", "+markers");
	if (asks_for(options, INSTANCES_SYSCALLS))
		options_add_setting(options, "the flags", "plugins", "+syscalls");
	if (options->probes) {
		options_add_setting(options, "--probe", "plugins", "+probes");
		options_add_setting(options, "--probe", "probes.probe", options->probes);
	}
}

/* Adds the default preset, the plugins and the folders that the command and its flags need. */
static void add_implied_settings(struct options *options)
{
	const struct target_options *target = &options->session.target;
	bool is_stat = options->command->bit == FOR_STAT;
	bool collects = options->command->takes_target || options->command->bit == FOR_CONFIG;
	bool names_plugins = false;
	VEC_EACH(entry, &options->config.entries)
		names_plugins |= strcmp(entry->key, "plugins") == 0;
	if (is_stat || target->all || target->cgroup)
		config_add(&options->config, LAYER_BUILT_IN, "the default", SECTION_MAIN, "preset",
			   is_stat ? "stat" : "top");
	if (collects)
		add_implied_plugins(options);
	/* To filter by thread, stat has to count each thread separately. */
	if (is_stat && filter_has_tasks(&options->query.filter))
		options_add_setting(options, "stat", "pmu_counters.per_thread", "yes");
	/* From a preset, stat takes the events to count, but not the other plugins. */
	if (is_stat && !names_plugins)
		options_add_setting(options, "stat", "plugins", "pmu_counters");
	if (options->symdirs)
		options_add_setting(options, "--symdir", "symdir", options->symdirs);
	if (options->plugin_path)
		options_add_setting(options, "--plugin-path", "plugin_path", options->plugin_path);
}

/* Makes the recording to read the only operand, whether it came from -i or is the default. */
static int choose_input(struct options *options, struct error *error)
{
	if (options->input && options->operands.count)
		return error_set(error, -EUSAGE,
				 "'%s' and -i both name a recording; give only one of them",
				 options->operands.items[0]);
	bool only_perf = access(SESSION_DEFAULT_PATH, F_OK) != 0 && access("perf.data", F_OK) == 0;
	const char *usual = only_perf ? "perf.data" : SESSION_DEFAULT_PATH;
	if (options->operands.count ||
	    VEC_PUSH(&options->operands, options->input ? options->input : usual))
		return 0;
	return error_no_memory(error);
}

/* Returns why two of the flags cannot be used together, or NULL. */
static const char *find_conflict(const struct options *options)
{
	if (options->query.from_ns >= options->query.to_ns)
		return "--from is not before --to, so the range is empty; swap them";
	if (options->keep && !options->rotate_ns && !options->triggers.count)
		return "--keep counts the files that --rotate or --trigger writes; add --rotate "
		       "SEC";
	if (options->rotate_ns && options->triggers.count)
		return "--rotate and --trigger both say when to write a file; give only one of "
		       "them";
	if (!options->triggers.count && (options->before_ns >= 0 || options->after_ns >= 0))
		return "--before and --after give the time around a trigger; add --trigger";
	if (options->with_source && options->format != &format_html)
		return "--with-source is for the HTML report; add --format html, or use --view "
		       "source,assembly with --function";
	if (options->session.run.paused && options->session.run.delay_ns)
		return "--paused and --delay both say when to start; give only one of them";
	VEC_EACH(view, &options->views)
		if ((*view == &view_calls || (*view)->is_listing) && !options->query.function)
			return "the calls, source and assembly views need --function NAME";
	return NULL;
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
	bool is_diff = options->command->bit == FOR_DIFF;
	if (is_diff && (format == &format_pprof || !format_can_compare(format, &view_hotspots)))
		return error_set(error, -EUSAGE,
				 "diff cannot write %s; use text, csv, json, html or folded",
				 format->name);
	if ((format->write || format->one_report) && options->command->bit == FOR_LIST)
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
	options->lacks_target = options->command->takes_target && !target->all &&
				!target->launch.argv && !target->processes && !target->threads &&
				!target->cgroup && !target->app;
	/* With no command word and no target, lanetop shows the whole machine. */
	target->all |= options->lacks_target && options->command->bit == FOR_LIVE;
	add_implied_settings(options);
	add_events(options);
	if (!options->format && options->output && strcmp(options->command->name, "export") == 0)
		options->format = format_of_path(options->output);
	if (find_conflict(options))
		return error_set(error, -EUSAGE, "%s", find_conflict(options));
	options->before_ns = options->before_ns < 0 ? 10 * SECOND : options->before_ns;
	options->after_ns = options->after_ns < 0 ? SECOND : options->after_ns;
	int err = options->format ? check_format(options, error) : 0;
	if (!err && options->command->bit & (FOR_VIEW | FOR_REPORT))
		err = choose_input(options, error);
	const struct view *only = options->format ? options->format->only_view : NULL;
	if (!err && only && !options->views.count && !VEC_PUSH(&options->views, only))
		return error_no_memory(error);
	return err;
}
