/* Parses the command line, runs the command, and turns its result into the exit status. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "base/process/crash.h"
#include "base/process/home.h"
#include "cli/app.h"
#include "cli/app_list.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/options/parse.h"

/*
 * Opens /dev/null in place of a standard stream that is closed. Otherwise the first file that we
 * open would get that stream's descriptor, and receive what we print.
 */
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
	else if (options->session.target.app && options->command->takes_target)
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

typedef VEC(char *) word_list;

/* The other options depend on the target, so all are parsed again. `words` gets the new ones. */
static int parse_with_app(char **argv, char *package, word_list *words, struct options *options,
			  struct error *error)
{
	bool is_whole = true;
	for (; *argv && strcmp(*argv, "--") != 0; argv++)
		is_whole &= VEC_PUSH(words, *argv);
	char *const added[] = { "--app", package, NULL };
	if (!is_whole || !VEC_APPEND(words, added, COUNT_OF(added)))
		return error_no_memory(error);
	options_free(options);
	return options_parse(words->items, commands, options, error);
}

/* By default, malloc raises both limits after a burst, and then keeps the memory of that burst. */
static void limit_idle_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, MIB);
	mallopt(M_TRIM_THRESHOLD, MIB);
}

int main(int argc, char **argv)
{
	(void)argc;
	fill_closed_streams();
	limit_idle_memory();
	crash_watch();
	char **environment = home_settle();
	struct options options;
	struct error error = { "" };
	int status = options_parse(argv, commands, &options, &error);
	SCOPED_FREE char *package = status ? NULL : app_list_offer(&options);
	SCOPED_VEC word_list words = { 0 };
	if (package)
		status = parse_with_app(argv, package, &words, &options, &error);
	options.session.target.launch.environment = environment;
	/* A launched program must inherit these signals unchanged, so a run ignores them later. */
	if (!options.command->takes_target) {
		signal(SIGPIPE, SIG_IGN);
		signal(SIGXFSZ, SIG_IGN);
	}
	if (!status)
		status = run(&options, package ? words.items : argv, &error);
	options_free(&options);
	if (status >= 0)
		return status;
	if (error.text[0])
		warn("%s", error.text);
	return status == -EUSAGE ? 2 : 1;
}
