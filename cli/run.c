/* Starts or opens a session from the options, and waits on it for the commands without a screen. */
#include "cli/run.h"

#include <poll.h>

#include "base/process/signals.h"
#include "base/system.h"
#include "cli/messages.h"

#define USE_DURATION "; to limit how long it runs, use --duration"

/* A file of this size shows progress at once. A smaller file shows it only if it loads slowly. */
#define LARGE_BYTES ((int64_t)(4 * MIB))

/* Returns why the options make no sense, or NULL. */
static const char *find_conflict(const struct options *options)
{
	const struct target_options *target = &options->session.target;
	bool launches = target->launch.argv;
	bool attaches = target->processes || target->threads;
	bool is_wide = target->all || target->cgroup;
	if (target->app && (launches || attaches || is_wide))
		return "--app takes no other target" USE_DURATION;
	if (!launches && !attaches && !is_wide && !target->app)
		return "there is nothing to profile; give a command, -p PID or -a (see lanetop "
		       "--help)";
	if (is_wide &&
	    (launches || attaches || !target->inherit || (target->all && target->cgroup)))
		return "-a and --cgroup take no other target and no --no-inherit" USE_DURATION;
	if (launches && attaches)
		return "give a command to launch, or -p and -t to attach, not both" USE_DURATION;
	if (options->session.size_limit_bytes && !options->session.recording)
		return "--size-limit needs a recording; add --record FILE";
	if (!options->config.plugins.count)
		return "no plugin is chosen; name some with --plugins (see `lanetop list plugins`)";
	return NULL;
}

int run_check_request(const struct options *options, struct error *error)
{
	if (find_conflict(options))
		return error_set(error, -EUSAGE, "%s", find_conflict(options));
	const cpu_set_t *sampled = options->session.run.sampled_cpus;
	cpu_set_t online;
	cpus_online(&online);
	for (int cpu = 0; sampled && cpu < CPU_SETSIZE; cpu++)
		if (cpus_has(sampled, cpu) && !cpus_has(&online, cpu))
			return error_set(error, -EUSAGE,
					 "--cpu: %d is out of range; this machine has %d CPUs "
					 "online, numbered from 0",
					 cpu, CPU_COUNT(&online));
	return 0;
}

static void say_waiting(const char *app)
{
	warn("waiting for %s to start", app);
}

int run_start(struct options *options, enum retention retention, struct session **out,
	      struct error *error)
{
	options->session.retention = retention;
	options->session.target.on_waiting = say_waiting;
	int status = run_check_request(options, error);
	if (!status)
		status = session_start(&options->session, out, error);
	/* No plugin started. The error explains the last one, and the warnings the others. */
	if (status == -ENOEXEC && *out)
		run_print_warnings(*out);
	if (status > 0)
		warn("%s", error->text);
	return status;
}

struct loading {
	const char *path;
	struct progress progress;
	bool shown;
};

static void show_progress(void *user, int64_t done_bytes, int64_t all_bytes)
{
	struct loading *loading = user;
	if (all_bytes >= LARGE_BYTES && !loading->shown)
		loading->progress.due_ns = 0;
	if (!progress_is_due(&loading->progress, SECOND))
		return;
	loading->shown = true;
	progress_show(&loading->progress, "loading %s: %d%% of %s", loading->path,
		      (int)(100 * done_bytes / all_bytes), format_size((double)all_bytes).text);
}

int run_load(const struct options *options, const char *path, struct session **out,
	     struct error *error)
{
	struct loading loading = { path, { .due_ns = clock_now_ns() + 500 * MS }, false };
	struct session_options opening = options->session;
	opening.reader.progress = show_progress;
	opening.reader.user = &loading;
	int err = session_open(&opening, path, out, error);
	progress_clear(&loading.progress);
	return err;
}

void run_print_warnings(const struct session *session)
{
	for (size_t i = 0; session_warning(session, i); i++)
		warn("%s", session_warning(session, i));
}

bool run_wait(struct session *session, int64_t deadline_ns)
{
	struct pollfd waits[] = { { signals_fd(), POLLIN, 0 },
				  { session_finished_fd(session), POLLIN, 0 },
				  { session_recording_stopped_fd(session), POLLIN, 0 } };
	poll(waits, COUNT_OF(waits), clock_timeout_ms(deadline_ns));
	return session_handle_signals(session) && session_state(session) != RUN_FINISHED;
}

bool run_report_recording_stop(struct session *session)
{
	const char *note = session_take_recording_stop(session);
	if (note && !session_recording(session).pipe_closed)
		warn("%s", note);
	return note != NULL;
}

struct periods {
	int64_t length_ns, handled_ns;
	int64_t planned_end_ns; /* from --duration, or FOREVER */
	period_handler *handle;
	void *user;
};

/* Handles the periods that have ended. At the end of the run, it also handles the partial one. */
static int handle_periods(struct periods *periods, struct session *session, bool run_has_ended,
			  struct error *error)
{
	int64_t end_ns = session_totals(session).end_ns;
	int err = 0;
	while (!err && periods->handled_ns + (run_has_ended ? 1 : periods->length_ns) <= end_ns) {
		int64_t from_ns = periods->handled_ns;
		/* A run ends a moment after --duration. That moment joins the last period. */
		bool is_last = from_ns + periods->length_ns >= periods->planned_end_ns;
		if (is_last && !run_has_ended)
			break;
		periods->handled_ns = is_last ? end_ns : from_ns + periods->length_ns;
		err = periods->handle(periods->user, session, from_ns, periods->handled_ns, error);
	}
	return err;
}

int run_in_periods(struct session *session, const struct options *options, int64_t period_ns,
		   period_handler *handle, void *user, struct error *error)
{
	const struct scheduler_options *run = &options->session.run;
	int64_t planned_end_ns = run->duration_ns ? run->delay_ns + run->duration_ns : FOREVER;
	struct periods periods = { period_ns, 0, planned_end_ns, handle, user };
	bool stop_was_reported = false;
	int err = 0;
	while (!err) {
		int64_t due_ns = periods.handled_ns + period_ns;
		bool ends_first = due_ns >= planned_end_ns;
		int64_t deadline_ns =
			!period_ns || ends_first ? FOREVER : session_start_ns(session) + due_ns;
		if (!run_wait(session, deadline_ns))
			break;
		stop_was_reported |= run_report_recording_stop(session);
		if (clock_now_ns() >= deadline_ns) {
			session_sync(session);
			err = handle_periods(&periods, session, false, error);
		}
	}
	struct error recording_error = { "" };
	int status = session_finish(session, &recording_error);
	if (!err)
		err = period_ns ? handle_periods(&periods, session, true, error)
				: handle(user, session, 0, FOREVER, error);
	if (err && err != -EPIPE)
		return err;
	return error_set(error, status, "%s", stop_was_reported ? "" : recording_error.text);
}
