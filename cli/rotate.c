/* Keeps one period of a run in memory, saves it when it ends, and then frees it. */
#include "cli/rotate.h"

#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/messages.h"
#include "cli/run.h"

struct rotation {
	const struct options *options;
	const char *path;
	time_t started;
	struct session *session;
	int64_t oldest; /* The first period whose file has not been removed. */
	bool lost_a_period;
};

/* Periods count from 0. For example, "runs/app.data" becomes "runs/app-20260131T120000Z.data". */
static void name_period(const struct rotation *rotation, int64_t period, char *path)
{
	char date[32] = "";
	struct tm parts;
	const char *base = text_base_name(rotation->path);
	const char *ending = *base && strrchr(base + 1, '.') ? strrchr(base, '.') : "";
	time_t start = rotation->started + period * rotation->options->rotate_ns / SECOND;
	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&start, &parts));
	snprintf(path, PATH_MAX, "%.*s-%s%s", (int)(strlen(rotation->path) - strlen(ending)),
		 rotation->path, date, ending);
}

/* A failure does not end the run: a disk that is full for a while costs only those periods. */
static int save_period(void *user, int64_t from_ns, int64_t to_ns, struct error *error)
{
	struct rotation *rotation = user;
	const struct options *options = rotation->options;
	char path[PATH_MAX];
	int64_t period = from_ns / options->rotate_ns;
	name_period(rotation, period, path);
	struct saved saved;
	int err = session_save(rotation->session, from_ns, to_ns, path, &saved, error);
	session_forget_before(rotation->session, to_ns);
	if (err) {
		warn("%s", error->text);
		rotation->lost_a_period = true;
		return 0;
	}
	warn("recorded %s: %s%s", path, format_size((double)saved.size_bytes).text,
	     saved.from_ns > from_ns || saved.has_gap
		     ? "; part of the period did not fit in memory, so raise memory_limit or "
		       "rotate sooner"
		     : "");
	while (options->keep && rotation->oldest + options->keep <= period) {
		name_period(rotation, rotation->oldest++, path);
		unlink(path);
	}
	return 0;
}

int record_in_rotation(struct options *options, const char *path, struct error *error)
{
	if (strcmp(path, "-") == 0 || options->session.size_limit_bytes)
		return error_set(error, -EUSAGE,
				 "--rotate writes a file for each period, so it cannot be used "
				 "with -o - or --size-limit");
	struct rotation rotation = { options, path, .started = time(NULL) };
	char first_path[PATH_MAX];
	name_period(&rotation, 0, first_path);
	options->session.recording = NULL;
	int status = session_check_path(first_path, error);
	if (!status)
		status = run_start(options, RETAIN_NEWEST, &rotation.session, error);
	if (!status) {
		run_print_warnings(rotation.session);
		rotation.started = time(NULL);
		status = run_in_periods(rotation.session, options, options->rotate_ns, save_period,
					&rotation, error);
	}
	session_close(rotation.session);
	return rotation.lost_a_period ? error_set(error, -EIO, "some periods could not be written")
				      : status;
}
