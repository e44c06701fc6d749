/* Records a run to one file and shows its progress, or records it to one file for each period. */
#include "cli/commands.h"

#include "base/system.h"
#include "cli/dated_files.h"
#include "cli/flight.h"
#include "cli/messages.h"
#include "cli/run.h"
#include "query/run.h"
#include "views/views.h"

/* The time between lines of progress when stderr is not a terminal. */
#define LOGGED_PROGRESS_NS (10 * SECOND)

/* Returns the time, samples, size and losses so far, as one line. */
static struct error describe(const struct session *session)
{
	struct error line;
	struct session_totals totals = session_totals(session);
	error_format(&line, "%s, %" PRId64 " samples, %s, %" PRId64 " lost",
		     format_moment(totals.end_ns, 100 * MS).text, totals.samples,
		     format_size((double)session_recording(session).size_bytes).text, totals.lost);
	return line;
}

/* Returns true if the recording stopped while the run was still going. */
static bool follow_recording(struct session *session)
{
	struct progress progress = { .due_ns = clock_now_ns() +
					       (isatty(STDERR_FILENO) ? 250 * MS : SECOND) };
	bool runs;
	while ((runs = run_wait(session, progress.due_ns)) &&
	       session_recording(session).state == RECORDING_ON)
		if (progress_is_due(&progress, LOGGED_PROGRESS_NS))
			progress_show(&progress, "%s %s",
				      session_state(session) == RUN_PAUSED ? "paused" : "recording",
				      describe(session).text);
	progress_clear(&progress);
	return runs;
}

static void print_result(struct session *session)
{
	SCOPED(table_free) struct table table = { 0 };
	struct recording_status recording = session_recording(session);
	struct query all = { .from_ns = session_totals(session).begin_ns, .to_ns = FOREVER };
	query_run(session_store(session), &view_facts, &all, &table);
	VEC_EACH(note, &table.notes) {
		bool was_printed = false;
		for (size_t i = 0; session_warning(session, i); i++)
			was_printed |= strcmp(session_warning(session, i), *note) == 0;
		if (!was_printed)
			warn("%s", *note);
	}
	warn("recorded %s%s: %s", recording.path,
	     recording.state == RECORDING_AT_LIMIT ? " up to its size limit" : "",
	     describe(session).text);
}

static int record(struct session *session, bool has_command, struct error *error)
{
	run_print_warnings(session);
	bool stopped_early = follow_recording(session);
	struct recording_status recording = session_recording(session);
	bool waits = stopped_early && has_command && recording.problem && !recording.pipe_closed;
	/* A failed recording is no reason to kill a launched command, so wait for it to exit. */
	if (waits) {
		run_report_recording_stop(session);
		if (session_state(session) == RUN_COLLECTING)
			session_toggle(session);
		while (run_wait(session, FOREVER))
			continue;
	}
	/* After such a wait, the reason has been printed already. */
	*error = (struct error){ "" };
	int status = session_finish(session, waits ? &(struct error){ 0 } : error);
	if (status >= 0 && session_recording(session).state != RECORDING_FAILED)
		print_result(session);
	return status;
}

/* With --rotate, one period of the run is kept in memory, saved when it ends, and then freed. */
static int save_period(void *user, struct session *session, int64_t from_ns, int64_t to_ns,
		       struct error *error)
{
	(void)error;
	dated_files_save(user, session, from_ns, from_ns, to_ns, "");
	session_forget_before(session, to_ns);
	return 0;
}

static int record_in_rotation(struct options *options, const char *path, struct error *error)
{
	struct dated_files files = { path, .keep = options->keep };
	SCOPED(session_release) struct session *session = NULL;
	int status = dated_files_start(&files, options, "--rotate", &session, error);
	if (!status)
		status = run_in_periods(session, options, options->rotate_ns, save_period, &files,
					error);
	return dated_files_finish(&files, status, error);
}

int command_record(struct options *options, struct error *error)
{
	struct session_options *run = &options->session;
	if (options->output && run->recording)
		return error_set(error, -EUSAGE,
				 "-o and --record both name the recording; give only one of them");
	if (!run->recording)
		run->recording = options->output ? options->output : SESSION_DEFAULT_PATH;
	if (options->triggers.count)
		return record_around_triggers(options, run->recording, error);
	if (options->rotate_ns)
		return record_in_rotation(options, run->recording, error);
	if (strcmp(run->recording, "-") == 0)
		run->target.launch.stdout_fd = STDERR_FILENO;
	SCOPED(session_release) struct session *session = NULL;
	int status = run_start(options, RETAIN_NONE, &session, error);
	return status ? status : record(session, run->target.launch.argv, error);
}
