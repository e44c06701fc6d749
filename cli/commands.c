/*
 * Lists the commands, and holds what is too small for a file of its own: two commands and --help.
 */
#include "cli/commands.h"

#include <unistd.h>

#include "cli/doctor.h"
#include "cli/list.h"
#include "cli/messages.h"
#include "cli/options/flags.h"
#include "cli/record.h"
#include "cli/report.h"
#include "cli/screen.h"
#include "config/print.h"

static int command_live(struct options *options, struct error *error)
{
	bool prints = options->headless || options->format || options->views.count ||
		      !isatty(STDOUT_FILENO);
	return prints ? run_headless(options, error) : run_screen(options, error);
}

static int command_config(struct options *options, struct error *error)
{
	VEC_EACH(plugin, &options->config.plugins)
		if (plugin_load(*plugin) != 0)
			warn("%s", (*plugin)->problem.text);
	SCOPED(buffer_free) struct buffer text = { 0 };
	config_print(&options->config, &text);
	if (text.failed)
		return error_no_memory(error);
	fputs(buffer_text(&text), stdout);
	return 0;
}

const struct command commands[] = {
	{ "", FOR_LIVE, true, 0, "[OPTIONS] [--] COMMAND [ARG...]",
	  "Profile a program on a live screen; with --headless, print views instead",
	  command_live },
	{ "record", FOR_RECORD, true, 0, "record [-o FILE] [OPTIONS] [--] COMMAND [ARG...]",
	  "Record a program to a file, which is lanetop.data by default", command_record },
	{ "stat", FOR_STAT, true, 0, "stat [-e EVENTS] [OPTIONS] [--] COMMAND [ARG...]",
	  "Count events, such as instructions and page faults", run_headless },
	{ "view", FOR_VIEW, false, 1, "view [FILE]", "Open a recording on the screen",
	  command_view },
	{ "report", FOR_REPORT, false, 1, "report [-i FILE] [OPTIONS]",
	  "Print views of a recording", command_report },
	{ "diff", FOR_DIFF, false, 2, "diff BEFORE AFTER [OPTIONS]",
	  "Print what changed between two recordings", command_diff },
	{ "export", FOR_REPORT, false, 1, "export [-i FILE] [--format FORMAT] [-o OUT]",
	  "Write a recording as html, pprof, trace, folded or csv", command_export },
	{ "list", FOR_LIST, false, 1, "list [events|plugins|presets|views]",
	  "List the events, plugins, presets and views that are available", command_list },
	{ "config", FOR_CONFIG, false, 0, "config [OPTIONS]",
	  "Print the settings that are in force", command_config },
	{ "doctor", FOR_DOCTOR, false, 0, "doctor",
	  "Check what lanetop is permitted to collect, and say how to allow more", command_doctor },
	{ 0 },
};

/* The shell completions parse the help, so each flag must stay on one line. */
static void print_flag(const struct flag *flag)
{
	SCOPED(buffer_free) struct buffer spelled = { 0 };
	if (flag->letter && flag->name[0])
		buffer_printf(&spelled, "-%c, ", flag->letter);
	buffer_printf(&spelled, "%s %s", flag_spelling(flag).text,
		      flag->argument ? flag->argument : "");
	printf("  %-24s %s\n", buffer_text(&spelled), flag->help);
}

void print_help(const struct command *chosen)
{
	puts("lanetop is a profiler that shows what each thread of a program did over time.\n");
	for (const struct command *command = commands; command->name; command++)
		if (chosen == commands || chosen == command)
			printf("lanetop %s\n        %s\n", command->usage, command->help);

	const char *heading = NULL;
	for (const struct flag *flag = flags; flag->name || flag->help; flag++) {
		if (!flag->name)
			heading = flag->help;
		if (!flag->name || !flag->help || !(flag->commands & chosen->bit))
			continue;
		if (heading)
			printf("\n%s\n", heading);
		heading = NULL;
		print_flag(flag);
	}
	puts("\nOn the screen, press ? to list the keys. The full manual is lanetop(1).");
}
