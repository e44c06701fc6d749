/* Formats the help. The shell completions parse it, so each flag must stay on one line. */
#include "cli/options/help.h"

#include "cli/options/flags.h"

static void print_flag(const struct flag *flag)
{
	SCOPED(buffer_free) struct buffer spelled = { 0 };
	if (flag->letter && flag->name[0])
		buffer_printf(&spelled, "-%c, ", flag->letter);
	buffer_printf(&spelled, "%s %s", flag_spelling(flag).text,
		      flag->argument ? flag->argument : "");
	printf("  %-24s %s\n", buffer_text(&spelled), flag->help);
}

void print_help(const struct command *commands, const struct command *chosen)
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
