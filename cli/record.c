/* lanetop record */
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/system.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/run.h"

/* Where stderr is a log, a line this often is enough. */
#define LOGGED_PROGRESS_NS (10 * SECOND)

static void describe(struct session *session, struct buffer *out)
{
	struct store *store = session->store;
	store_lock_read(store);
	buffer_printf(out, "%s, %" PRId64 " samples, %s, %" PRId64 " lost",
		      format_moment(store->end_ns, 100 * MS).text, store->samples_added,
		      format_size((double)writer_bytes(session->writer)).text, store->lost_added);
	store_unlock(store);
}

static void show_progress(struct session *session, struct progress *progress)
{
	struct buffer text = { 0 };
	describe(session, &text);
	progress_show(progress, "%s %s",
		      scheduler_state(session->scheduler) == RUN_PAUSED ? "paused" : "recording",
		      buffer_text(&text));
	buffer_free(&text);
}

/* A recording that fails is no reason to end a command: that runs on, and is waited for. */
static void follow(struct session *session)
{
	struct pollfd waits[] = { { signals_fd(), POLLIN, 0 },
				  { scheduler_finished_fd(session->scheduler), POLLIN, 0 },
				  { writer_stopped_fd(session->writer), POLLIN, 0 } };
	struct progress progress = { .due_ns = clock_now_ns() +
					       (isatty(STDERR_FILENO) ? 250 * MS : SECOND) };
	bool failed = false;
	while (session_handle_signals(session) &&
	       scheduler_state(session->scheduler) != RUN_FINISHED &&
	       writer_state(session->writer) != WRITER_AT_LIMIT) {
		if (!failed && writer_state(session->writer) == WRITER_FAILED) {
			failed = true;
			progress_clear(&progress);
			if (!session->target->launch.pid || writer_lost_its_reader(session->writer))
				break;
			session_tell_recording_stopped(session, true);
			if (scheduler_state(session->scheduler) == RUN_COLLECTING)
				scheduler_toggle(session->scheduler);
		}
		if (!failed && progress_is_due(&progress, LOGGED_PROGRESS_NS))
			show_progress(session, &progress);
		poll(waits, COUNT_OF(waits) - failed,
		     failed ? -1 : clock_timeout_ms(progress.due_ns));
	}
	progress_clear(&progress);
}

static void tell_result(struct session *session, const char *path)
{
	struct table table = { 0 };
	struct buffer text = { 0 };
	query_run(session->store, &view_facts,
		  &(struct query){ .from_ns = session->store->begin_ns, .to_ns = FOREVER }, &table);
	VEC_EACH(note, &table.notes) {
		bool told = false;
		VEC_EACH(warning, &session->warnings)
			told |= strcmp(warning->text, *note) == 0;
		if (!told)
			warn(*note);
	}
	buffer_printf(&text, "recorded %s%s: ", path,
		      writer_state(session->writer) == WRITER_AT_LIMIT ? " up to its size limit"
								       : "");
	describe(session, &text);
	warn(buffer_text(&text));
	buffer_free(&text);
	table_free(&table);
}

int command_record(struct options *options, struct error *error)
{
	struct session session = { 0 };
	if (options->output && options->recording)
		return error_set(error, -EUSAGE,
				 "-o and --record both name the recording; give one of them");
	options->recording = options->output      ? options->output
			     : options->recording ? options->recording
						  : USUAL_RECORDING;
	if (options->rotate_ns)
		return record_in_rotation(options, error);
	if (strcmp(options->recording, "-") == 0)
		options->target.launch.stdout_fd = STDERR_FILENO;
	int status = session_start(&session, options, KEEP_NO_ROWS, error);
	if (!status) {
		VEC_EACH(warning, &session.warnings)
			warn(warning->text);
		follow(&session);
		status = session_finish(&session, error);
		if (status >= 0 && writer_state(session.writer) != WRITER_FAILED)
			tell_result(&session, options->recording);
	}
	session_close(&session);
	return status;
}
