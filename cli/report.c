/* Prints the views of a live run or of a recording, or how the views of two recordings differ. */
#include "cli/report.h"

#include <unistd.h>

#include "cli/output.h"
#include "cli/run.h"
#include "query/stacks/profile.h"
#include "views/diff/diff.h"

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

static int print_changes(struct output *output, struct session *const *sessions,
			 struct error *error)
{
	const struct options *options = output->options;
	const struct view *const *chosen = options->views.count ? options->views.items : diff_views;
	size_t by_default = output->printer.format->one_view ? 1 : SIZE_MAX;
	size_t count = options->views.count ? options->views.count : by_default;
	struct query query = output_query(output, sessions[0]);
	struct side before = { session_store(sessions[0]), query.from_ns, query.to_ns };
	struct side after = { session_store(sessions[1]), query.from_ns, query.to_ns };
	int err = 0;
	for (size_t i = 0; !err && i < count && chosen[i]; i++) {
		SCOPED(table_free) struct table table = { 0 };
		err = diff_run(chosen[i], &query, before, after, options->by_share, &table);
		err = err ? error_no_memory(error) : output_table(output, &table, error);
	}
	return err;
}

static int print_report(const struct options *options, struct session *const *sessions,
			struct error *error)
{
	const struct query *query = &options->query;
	struct store *store = session_store(sessions[0]);
	int err = sessions[1] ? 0 : check_event(options, store, error);
	if (!err && options->format && options->format->write_folder)
		return options->format->write_folder(options->output, store, query, error);
	if (err || (err = options_check_symfs(options, error)))
		return err;
	struct output output;
	err = output_open(&output, options, error);
	if (!err && sessions[1])
		err = print_changes(&output, sessions, error);
	else if (!err)
		err = output_views(&output, sessions[0], query->from_ns, query->to_ns, error);
	return output_close(&output, err, error);
}

/* With two operands, which only diff allows, this compares them. */
int command_report(struct options *options, struct error *error)
{
	struct session *sessions[2] = { 0 };
	int err = 0;
	options->session.waits_for_downloads = true;
	for (size_t i = 0; !err && i < options->operands.count; i++)
		err = run_load(options, options->operands.items[i], &sessions[i], error);
	if (!err)
		err = print_report(options, sessions, error);
	session_close(sessions[0]);
	session_close(sessions[1]);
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

int command_diff(struct options *options, struct error *error)
{
	if (options->operands.count != 2)
		return error_set(error, -EUSAGE,
				 "diff needs two recordings; write lanetop diff BEFORE AFTER");
	if (options->format && options->format->only_view)
		return error_set(error, -EUSAGE, "diff cannot write %s; use text, csv or json",
				 options->format->name);
	VEC_EACH(view, &options->views)
		if (!diff_can_compare(*view))
			return error_set(error, -EUSAGE,
					 "diff cannot compare the %s view; use hotspots, threads, "
					 "waits or counters",
					 (*view)->name);
	return options_check_symfs(options, error) ? -EUSAGE : command_report(options, error);
}
