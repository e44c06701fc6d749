#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/crash.h"
#include "base/home.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run.h"

const struct command commands[] = {
	{ "", FOR_LIVE, true, 0, "[OPTIONS] [--] COMMAND [ARG...]",
	  "Profile it live; with --headless, print views", command_live },
	{ "record", FOR_RECORD, true, 0, "record [-o FILE] [OPTIONS] [--] COMMAND [ARG...]",
	  "Only record it, by default to lanetop.data", command_record },
	{ "stat", FOR_STAT, true, 0, "stat [-e EVENTS] [OPTIONS] [--] COMMAND [ARG...]",
	  "Count events, such as instructions and page faults", run_headless },
	{ "view", FOR_VIEW, false, 1, "view [FILE]", "The same screen over a recording",
	  command_view },
	{ "report", FOR_REPORT, false, 1, "report [-i FILE] [OPTIONS]",
	  "Print views of a recording", command_report },
	{ "diff", FOR_DIFF, false, 2, "diff BEFORE AFTER [OPTIONS]",
	  "What changed between two recordings", command_diff },
	{ "export", FOR_REPORT, false, 1, "export [-i FILE] [--format FORMAT] [-o OUT]",
	  "Write a recording as html, pprof, trace, folded or csv", command_export },
	{ "list", FOR_LIST, false, 1, "list [events|plugins|presets|views]",
	  "What there is to choose from", command_list },
	{ "config", FOR_CONFIG, false, 0, "config [OPTIONS]", "Print the settings in force",
	  command_config },
	{ "doctor", FOR_DOCTOR, false, 0, "doctor", "What is permitted, and how to allow more",
	  command_doctor },
	{ 0 },
};

void warn(const char *text)
{
	struct buffer line = { 0 };
	text_escape(&line, text, false);
	fprintf(stderr, "lanetop: %s\n", line.failed ? "out of memory" : buffer_text(&line));
	buffer_free(&line);
}

/* Otherwise the first file that we open would receive what is printed. */
static void fill_closed_streams(void)
{
	int fd = 0;
	while (fd >= 0 && fd <= STDERR_FILENO)
		fd = open("/dev/null", O_RDONLY);
	if (fd >= 0)
		close(fd);
}

static int run(struct options *options, char **argv, struct error *error)
{
	int status = 0;
	if (options->help)
		print_help(options->command);
	else if (options->version)
		puts("lanetop " LANETOP_VERSION);
	else if (options->target.app && options->command->takes_target)
		status = command_for_app(options, argv + 1, error);
	else
		status = options->command->run(options, error);
	if (status >= 0 && fflush(stdout) != 0 && errno != EPIPE)
		return error_set(error, -EIO, "cannot write to standard output: %m");
	if (status >= 0 && buffer_any_failed())
		return error_set(error, -ENOMEM,
				 "memory ran out, so names or text may be incomplete");
	return status;
}

int main(int argc, char **argv)
{
	(void)argc;
	fill_closed_streams();
	crash_watch();
	char **environment = home_settle();
	struct options options;
	struct error error = { "" };
	int status = options_parse(argv, &options, &error);
	options.target.launch.environment = environment;
	/* A launched command must inherit these as we did, so those commands set them later. */
	if (!options.command->takes_target) {
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
	}
	if (!status)
		status = run(&options, argv, &error);
	options_free(&options);
	if (status >= 0)
		return status;
	if (error.text[0])
		warn(error.text);
	return status == -EUSAGE ? 2 : 1;
}
