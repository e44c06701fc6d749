/* lanetop record --rotate: a recording that stands alone for each period. */
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "recording/destination.h"
#include "store/evict.h"

struct rotation {
	const char *path;
	int64_t period_ns, keep;
	time_t started;
	int64_t next, oldest; /* periods, counted from 0 */
};

/* "runs/app.data" becomes "runs/app-20260131T120000Z.data". */
static void name_period(const struct rotation *rotation, int64_t period, char *path)
{
	char date[32] = "";
	struct tm parts;
	const char *base = text_base_name(rotation->path);
	const char *ending = *base && strrchr(base + 1, '.') ? strrchr(base, '.') : "";
	time_t start = rotation->started + period * rotation->period_ns / SECOND;
	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&start, &parts));
	snprintf(path, PATH_MAX, "%.*s-%s%s", (int)(strlen(rotation->path) - strlen(ending)),
		 rotation->path, date, ending);
}

static int save_period(struct rotation *rotation, struct store *store, bool is_last,
		       struct error *error)
{
	char path[PATH_MAX];
	int64_t from_ns = rotation->next * rotation->period_ns;
	name_period(rotation, rotation->next++, path);
	store_lock_read(store);
	int64_t to_ns = is_last ? store->end_ns : from_ns + rotation->period_ns;
	bool is_cut = store->begin_ns > from_ns;
	int64_t size_bytes = store_save(store, from_ns, to_ns, path, error);
	store_unlock(store);
	store_lock_write(store);
	evict_before(store, MAX(to_ns, store->begin_ns));
	store_unlock(store);
	if (size_bytes < 0)
		return (int)size_bytes;
	struct error line;
	error_format(&line, "recorded %s: %s%s", path, format_size((double)size_bytes).text,
		     is_cut ? "; its start did not fit, so raise memory_limit or rotate sooner"
			    : "");
	warn(line.text);
	for (; rotation->keep && rotation->oldest + rotation->keep < rotation->next;
	     rotation->oldest++) {
		name_period(rotation, rotation->oldest, path);
		unlink(path);
	}
	return 0;
}

/* A disk that is full for a while costs those periods, and no more. */
static bool save_due(struct rotation *rotation, struct store *store, bool has_ended)
{
	struct error error;
	bool whole = true;
	store_lock_read(store);
	int64_t end_ns = store->end_ns;
	store_unlock(store);
	/* The run ends a moment after --duration; that is no period of its own. */
	for (bool is_last = false;
	     !is_last && (has_ended || (rotation->next + 1) * rotation->period_ns <= end_ns);) {
		is_last =
			has_ended && end_ns < (rotation->next + 1) * rotation->period_ns + 50 * MS;
		if (save_period(rotation, store, is_last, &error) != 0) {
			warn(error.text);
			whole = false;
		}
	}
	return whole;
}

static int check(struct rotation *rotation, const struct options *options, struct error *error)
{
	char path[PATH_MAX];
	struct destination destination;
	if (strcmp(rotation->path, "-") == 0 || options->size_limit_bytes)
		return error_set(
			error, -EUSAGE,
			"--rotate writes files of a set length; leave out -o - and --size-limit");
	name_period(rotation, 0, path);
	int err = destination_open(&destination, path, error);
	destination_close(&destination, &(struct error){ 0 });
	return err;
}

int record_in_rotation(struct options *options, struct error *error)
{
	struct session session = { 0 };
	struct rotation rotation = { options->recording, options->rotate_ns, options->keep,
				     .started = time(NULL) };
	options->recording = NULL;
	int status = check(&rotation, options, error);
	if (!status)
		status = session_start(&session, options, KEEP_NEWEST, error);
	if (status) {
		session_close(&session);
		return status;
	}
	VEC_EACH(warning, &session.warnings)
		warn(warning->text);
	rotation.started = time(NULL);
	bool whole = true;
	struct pollfd waits[] = { { signals_fd(), POLLIN, 0 },
				  { scheduler_finished_fd(session.scheduler), POLLIN, 0 } };
	while (session_handle_signals(&session) &&
	       scheduler_state(session.scheduler) != RUN_FINISHED) {
		int64_t due_ns = (rotation.next + 1) * rotation.period_ns;
		bool ends_first = options->run.duration_ns &&
				  due_ns >= options->run.delay_ns + options->run.duration_ns;
		if (poll(waits, COUNT_OF(waits),
			 clock_timeout_ms(ends_first ? FOREVER
						     : scheduler_start_ns(session.scheduler) +
							       due_ns)) != 0)
			continue;
		scheduler_sync(session.scheduler);
		whole &= save_due(&rotation, session.store, false);
	}
	status = session_finish(&session, error);
	whole &= save_due(&rotation, session.store, true);
	session_close(&session);
	return whole ? status : error_set(error, -EIO, "some periods could not be written");
}
