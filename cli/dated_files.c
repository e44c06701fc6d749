#include "cli/dated_files.h"

#include <time.h>

#include "base/system.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/run.h"

static struct label date_of(const struct dated_files *files, int64_t time_ns)
{
	char date[32] = "";
	struct tm parts;
	int64_t ns = files->started_ns + time_ns;
	strftime(date, sizeof(date), "%Y%m%dT%H%M%S", gmtime_r(&(time_t){ ns / SECOND }, &parts));
	return files->with_milliseconds ? label_printf("%s.%03dZ", date, (int)(ns % SECOND / MS))
					: label_printf("%sZ", date);
}

static void name_file(const struct dated_files *files, struct label date, char *path)
{
	const char *base = text_base_name(files->path);
	const char *ending = *base && strrchr(base + 1, '.') ? strrchr(base, '.') : "";
	snprintf(path, PATH_MAX, "%.*s-%s%s", (int)(strlen(files->path) - strlen(ending)),
		 files->path, date.text, ending);
}

static int64_t wall_clock_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

int dated_files_start(struct dated_files *files, struct options *options, const char *flag,
		      struct session **out, struct error *error)
{
	if (strcmp(files->path, "-") == 0 || options->session.size_limit_bytes)
		return error_set(
			error, -EUSAGE,
			"%s writes many files, so it cannot be used with -o - or --size-limit",
			flag);
	char first_path[PATH_MAX];
	name_file(files, date_of(files, wall_clock_ns()), first_path);
	options->session.recording = NULL;
	int status = session_check_path(first_path, error);
	if (status || (status = run_start(options, RETAIN_NEWEST, out, error)))
		return status;
	run_print_warnings(*out);
	files->started_ns = wall_clock_ns() - (clock_now_ns() - session_start_ns(*out));
	return 0;
}

static void remove_oldest(struct dated_files *files, struct label newest)
{
	char path[PATH_MAX];
	if (!files->keep || !VEC_PUSH(&files->dates, newest) ||
	    files->dates.count <= (size_t)files->keep)
		return;
	name_file(files, files->dates.items[0], path);
	unlink(path);
	memmove(files->dates.items, files->dates.items + 1, --files->dates.count * sizeof(newest));
}

void dated_files_save(struct dated_files *files, struct session *session, int64_t named_ns,
		      int64_t from_ns, int64_t to_ns, const char *reason)
{
	char path[PATH_MAX];
	struct label date = date_of(files, named_ns);
	name_file(files, date, path);
	struct saved saved;
	struct error error;
	if (session_save(session, from_ns, to_ns, path, &saved, &error) != 0) {
		warn("%s", error.text);
		files->lost_a_file = true;
		return;
	}
	remove_oldest(files, date);
	warn("recorded %s: %s%s%s", path, format_size((double)saved.size_bytes).text, reason,
	     saved.from_ns > from_ns || saved.has_gap
		     ? "; part of that time did not fit in memory, so raise memory_limit"
		     : "");
}

int dated_files_finish(struct dated_files *files, int status, struct error *error)
{
	VEC_FREE(&files->dates);
	return files->lost_a_file ? error_set(error, -EIO, "some files could not be written")
				  : status;
}
