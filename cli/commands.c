/*
 * Lists the commands, and holds what is too small for a file of its own: two commands and --help.
 */
#include "cli/commands.h"

#include "base/text.h"
#include "cli/doctor.h"
#include "cli/messages.h"
#include "cli/options/flags.h"
#include "cli/report.h"
#include "cli/screen.h"
#include "config/print.h"

static int command_live(struct options *options, struct error *error)
{
	return options_want_printing(options) ? run_headless(options, error)
					      : run_screen(options, error);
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
	  "Profile a program on a live screen; with --headless, print views instead", command_live,
	  "lanetop\tShow all processes, as htop does\n"
	  "lanetop ./server --port 80\tLaunch a program, and watch it\n"
	  "lanetop -p nginx\tAttach to running processes\n"
	  "lanetop --headless make\tPrint a report when the command ends\n" },
	{ "record", FOR_RECORD, true, 0, "record [-o FILE] [OPTIONS] [--] COMMAND [ARG...]",
	  "Record a program to a file, which is lanetop.data by default", command_record,
	  "lanetop record ./server\tRecord a program until it ends\n"
	  "lanetop record -p 4242 --duration 30\tRecord 30 seconds of a process\n" },
	{ "stat", FOR_STAT, true, 0, "stat [-e EVENTS] [OPTIONS] [--] COMMAND [ARG...]",
	  "Count events, such as instructions and page faults", run_headless,
	  "lanetop stat make\tCount the usual events\n"
	  "lanetop stat -e page-faults -p 4242\tCount one event in a process\n" },
	{ "view", FOR_VIEW, false, 1, "view [FILE]", "Open a recording on the screen", command_view,
	  "lanetop view\tOpen lanetop.data\n"
	  "lanetop view perf.data\tOpen a file that perf has recorded\n" },
	{ "report", FOR_REPORT, false, 1, "report [-i FILE] [OPTIONS]",
	  "Print views of a recording", command_report,
	  "lanetop report\tSum up lanetop.data\n"
	  "lanetop report -i run.data --view waits\tPrint one view of a recording\n" },
	{ "diff", FOR_DIFF, false, 2, "diff BEFORE AFTER [OPTIONS]",
	  "Print what changed between two recordings", command_diff,
	  "lanetop diff old.data new.data\tCompare the functions of two runs\n" },
	{ "export", FOR_REPORT, false, 1, "export [-i FILE] [--format FORMAT] [-o OUT]",
	  "Write a recording as html, pprof, trace, folded or csv", command_export,
	  "lanetop export -o report.html\tWrite a page to send to others\n"
	  "lanetop export -i run.data -o run.pprof\tWrite a profile for pprof\n" },
	{ "list", FOR_LIST, false, 1, "list [events|plugins|presets|views]",
	  "List the events, plugins, presets and views that are available", command_list,
	  "lanetop list views\tList what --view can print\n"
	  "lanetop list events\tList what -e can sample or count\n" },
	{ "config", FOR_CONFIG, false, 0, "config [OPTIONS]",
	  "Print the settings that are in force", command_config,
	  "lanetop config --preset locks\tShow what a preset sets\n" },
	{ "doctor", FOR_DOCTOR, false, 0, "doctor [-p PID]",
	  "Check what lanetop is permitted to collect, and say how to allow more", command_doctor,
	  "lanetop doctor\tCheck this machine and this user\n"
	  "lanetop doctor -p 1234\tAlso say which runtime a process has, and what can be read from "
	  "it\n" },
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

static void print_examples(const struct command *command)
{
	char line[128];
	puts("Examples:");
	for (const char *list = command->examples; text_split(&list, "\n", line, sizeof(line));) {
		int length = (int)strcspn(line, "\t");
		printf("  %-40.*s %s\n", length, line, line + length + 1);
	}
	puts("");
}

void print_help(const struct command *chosen)
{
	print_examples(chosen);
	puts("Usage:");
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
