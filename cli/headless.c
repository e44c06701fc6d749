/* Prints the views of a live run: once at its end, or after each interval. */
#include "cli/headless.h"

#include <unistd.h>

#include "cli/output.h"
#include "cli/run.h"

struct reports {
	struct session *session;
	struct output output;
};

/* Prints the part of an interval that lies between --from and --to. */
static int print_interval(void *user, int64_t from_ns, int64_t to_ns, struct error *error)
{
	struct reports *reports = user;
	from_ns = MAX(from_ns, reports->output.options->query.from_ns);
	to_ns = MIN(to_ns, reports->output.options->query.to_ns);
	if (from_ns >= to_ns)
		return 0;
	return output_views(&reports->output, reports->session, from_ns, to_ns, error);
}

/* A run that has no natural end prints every second, if its format can hold many reports. */
static int64_t choose_interval_ns(const struct options *options)
{
	bool prints_once = options->session.target.launch.argv ||
			   options->session.run.duration_ns || options->command->bit == FOR_STAT ||
			   (options->format && options->format->write);
	return options->interval_ns || prints_once ? options->interval_ns : SECOND;
}

int run_headless(struct options *options, struct error *error)
{
	struct reports reports = { 0 };
	struct output *output = &reports.output;
	int64_t interval_ns = choose_interval_ns(options);
	options->session.waits_for_downloads = !interval_ns;
	if (options_check_symfs(options, error))
		return -EUSAGE;
	int status = output_open(output, options, error);
	/* The command's own output must not get mixed into data that a script reads. */
	if (!output->printer.format->for_people && !output->path)
		options->session.target.launch.stdout_fd = STDERR_FILENO;
	if (!status)
		status = run_start(options, interval_ns ? RETAIN_NEWEST : RETAIN_ALL,
				   &reports.session, error);
	for (size_t i = 0; !status && session_warning(reports.session, i); i++)
		output_warn(output, session_warning(reports.session, i));
	if (!status)
		status = run_in_periods(reports.session, options, interval_ns, print_interval,
					&reports, error);
	status = output_close(output, status, error);
	session_close(reports.session);
	return status;
}
