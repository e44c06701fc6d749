/* Prints the views of a live run or of a recording. */
#include "cli/report.h"

#include <unistd.h>

#include "cli/output.h"
#include "cli/run.h"
#include "query/stacks/profile.h"

/* Prints the part of an interval that lies between --from and --to. */
static int print_interval(void *user, struct session *session, int64_t from_ns, int64_t to_ns,
			  struct error *error)
{
	struct output *output = user;
	from_ns = MAX(from_ns, output->options->query.from_ns);
	to_ns = MIN(to_ns, output->options->query.to_ns);
	return from_ns < to_ns ? output_views(output, session, from_ns, to_ns, error) : 0;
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
	struct session *session = NULL;
	struct output output;
	int64_t interval_ns = choose_interval_ns(options);
	options->session.waits_for_downloads = !interval_ns;
	if (options_check_symfs(options, error))
		return -EUSAGE;
	int status = output_open(&output, options, error);
	/* The command's own output must not get mixed into data that a script reads. */
	if (!output.printer.format->for_people && !output.path)
		options->session.target.launch.stdout_fd = STDERR_FILENO;
	if (!status)
		status = run_start(options, interval_ns ? RETAIN_NEWEST : RETAIN_ALL, &session,
				   error);
	for (size_t i = 0; !status && session_warning(session, i); i++)
		output_warn(&output, session_warning(session, i));
	if (!status)
		status = run_in_periods(session, options, interval_ns, print_interval, &output,
					error);
	status = output_close(&output, status, error);
	session_close(session);
	return status;
}

static int check_event(const struct options *options, const struct store *store,
		       struct error *error)
{
	const struct track *first = profile_event(store, &(struct query){ .to_ns = FOREVER });
	if (first && !query_is_off_cpu(&options->query) && !profile_event(store, &options->query))
		return error_set(error, -EUSAGE, "--event: '%s' was not sampled, but '%s' was",
				 options->query.event, first->name);
	return 0;
}

static int print_report(const struct options *options, struct session *session, struct error *error)
{
	const struct query *query = &options->query;
	struct store *store = session_store(session);
	int err = check_event(options, store, error);
	if (!err && options->format && options->format->write_folder)
		return options->format->write_folder(options->output, store, query, error);
	if (err || (err = options_check_symfs(options, error)))
		return err;
	struct output output;
	err = output_open(&output, options, error);
	err = err ? err : output_views(&output, session, query->from_ns, query->to_ns, error);
	return output_close(&output, err, error);
}

int command_report(struct options *options, struct error *error)
{
	struct session *session = NULL;
	options->session.waits_for_downloads = true;
	int err = run_load(options, options->operands.items[0], &session, error);
	err = err ? err : print_report(options, session, error);
	session_close(session);
	return err;
}

int command_export(struct options *options, struct error *error)
{
	if (!options->format || options->format->for_people)
		return error_set(error, -EUSAGE,
				 "export needs a format; add --format html, pprof, trace, folded, "
				 "csv, json or snapshot");
	return command_report(options, error);
}
