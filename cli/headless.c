/* Prints the views of a run: once at its end, or for each interval. */
#include <poll.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/system.h"
#include "cli/output.h"
#include "cli/run.h"

struct reports {
	struct output *output;
	const struct options *options;
	int64_t interval_ns; /* 0 for one report */
	int64_t printed_ns;
};

/* Prints the intervals that have ended, and with `last` the part of one that is left. */
static int print_intervals(struct reports *reports, struct store *store, bool last,
			   struct error *error)
{
	const struct query *range = &reports->options->query;
	store_lock_read(store);
	int64_t end_ns = store->end_ns;
	store_unlock(store);
	int err = 0;
	while (!err && (reports->printed_ns + reports->interval_ns <= end_ns ||
			(last && reports->printed_ns < end_ns))) {
		int64_t to_ns = reports->printed_ns + reports->interval_ns;
		/* The run ends a moment after --duration; that is no interval of its own. */
		if (last && end_ns - to_ns < MIN(reports->interval_ns / 10, 50 * MS))
			to_ns = end_ns;
		int64_t from_ns = MAX(reports->printed_ns, range->from_ns);
		if (from_ns < MIN(to_ns, range->to_ns))
			err = output_views(reports->output, reports->options, store, from_ns,
					   MIN(to_ns, range->to_ns), error);
		reports->printed_ns = to_ns;
	}
	return err;
}

static int64_t next_report_ns(const struct reports *reports, const struct session *session)
{
	const struct scheduler_options *run = &reports->options->run;
	int64_t due_ns = reports->printed_ns + reports->interval_ns;
	if (!reports->interval_ns ||
	    (run->duration_ns && due_ns >= run->delay_ns + run->duration_ns))
		return FOREVER;
	return scheduler_start_ns(session->scheduler) + due_ns;
}

static int follow(struct reports *reports, struct session *session, struct error *error)
{
	struct pollfd waits[] = { { signals_fd(), POLLIN, 0 },
				  { scheduler_finished_fd(session->scheduler), POLLIN, 0 },
				  { session->writer ? writer_stopped_fd(session->writer) : -1,
				    POLLIN, 0 } };
	int err = 0;
	while (!err && session_handle_signals(session) &&
	       scheduler_state(session->scheduler) != RUN_FINISHED) {
		if (session_tell_recording_stopped(session, true))
			waits[2].fd = -1;
		if (poll(waits, COUNT_OF(waits),
			 clock_timeout_ms(next_report_ns(reports, session))) != 0)
			continue;
		scheduler_sync(session->scheduler);
		err = print_intervals(reports, session->store, false, error);
	}
	struct error of_recording;
	int status = session_finish(session, &of_recording);
	if (!err && reports->interval_ns)
		err = print_intervals(reports, session->store, true, error);
	else if (!err)
		err = output_views(reports->output, reports->options, session->store,
				   reports->options->query.from_ns, reports->options->query.to_ns,
				   error);
	if (err && err != -EPIPE)
		return err;
	if (status < 0)
		*error = of_recording;
	return status;
}

int run_headless(struct options *options, struct error *error)
{
	struct output output = { 0 };
	struct session session = { 0 };
	struct reports reports = { &output, options, options->interval_ns, 0 };
	if (!reports.interval_ns && !options->target.launch.argv && !options->run.duration_ns &&
	    options->command->bit != FOR_STAT && !(options->format && options->format->write))
		reports.interval_ns = SECOND;

	int status = options_open_sources(options, !reports.interval_ns, error);
	if (!status)
		status = output_open(&output, options, (const char *[]){ options->recording, NULL },
				     error);
	if (!status && !output.printer.format->for_people && !output.path)
		options->target.launch.stdout_fd = STDERR_FILENO;
	if (!status)
		status = session_start(&session, options,
				       reports.interval_ns ? KEEP_NEWEST : KEEP_ALL, error);
	if (!status) {
		VEC_EACH(warning, &session.warnings)
			output_warn(&output, warning->text);
		status = follow(&reports, &session, error);
	}
	status = output_close(&output, status, error);
	session_close(&session);
	return status;
}
