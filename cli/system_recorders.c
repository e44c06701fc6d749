/* Simpleperf samples the app's stacks, and Perfetto traces the whole machine meanwhile. */
#include "cli/system_recorders.h"

#include <poll.h>
#include <sys/wait.h>

#include "base/process/signals.h"
#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/report.h"
#include "cli/screen.h"

/* SELinux lets each of the two write only to its own folder. */
#define SAMPLES_PATH "/data/local/tmp/lanetop-%d.samples"
#define TRACE_PATH "/data/misc/perfetto-traces/lanetop-%d.trace"

/* The two limits, a day and 2G, end a trace whose lanetop was killed. */
#define TRACE_CONFIG                                                                          \
	"buffers { size_kb: 65536 } duration_ms: 86400000 write_into_file: true\n"            \
	"file_write_period_ms: 1000 flush_period_ms: 5000 max_file_size_bytes: 2000000000\n"  \
	"data_sources { config { name: \"linux.process_stats\"\n"                             \
	"  process_stats_config { scan_all_processes_on_start: true } } }\n"                  \
	"data_sources { config { name: \"android.surfaceflinger.frametimeline\" } }\n"        \
	"data_sources { config { name: \"linux.ftrace\" ftrace_config {\n"                    \
	"  ftrace_events: \"sched/sched_switch\" ftrace_events: \"sched/sched_waking\"\n"     \
	"  ftrace_events: \"sched/sched_wakeup_new\" ftrace_events: \"task/task_newtask\"\n"  \
	"  ftrace_events: \"task/task_rename\" ftrace_events: \"sched/sched_process_exit\"\n" \
	"  ftrace_events: \"power/cpu_frequency\" ftrace_events: \"power/gpu_frequency\"\n"   \
	"  atrace_categories: \"gfx\" atrace_categories: \"view\"\n"                          \
	"  atrace_categories: \"dalvik\" atrace_apps: \"%s\" } } }\n"

/* One of the two tools. */
struct recorder {
	const char *name;
	pid_t pid;
	int log_fd;
	char path[64];
};

/* Perfetto may read its settings only from a pipe. The shell makes that its standard input. */
static void start_perfetto(struct recorder *perfetto, const char *package)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	dprintf(ends[1], TRACE_CONFIG, package);
	close(ends[1]);
	perfetto->pid =
		spawn((const char *[]){ "sh", "-c", "exec perfetto --txt -c - -o \"$0\" <&1 >&2",
					perfetto->path, NULL },
		      ends[0], perfetto->log_fd);
	close(ends[0]);
}

/* A retail phone lets an app's samples have no frames of the kernel. */
static void start_simpleperf(struct recorder *simpleperf, const char *package, int64_t duration_ns)
{
	char seconds[32];
	snprintf(seconds, sizeof(seconds), "%" PRId64 ".%03d", duration_ns / SECOND,
		 (int)(duration_ns % SECOND / MS));
	simpleperf->pid =
		spawn((const char *[]){ "simpleperf", "record", "--app", package, "-e",
					"task-clock:u", "-f", "1000", "-g", "-o", simpleperf->path,
					duration_ns ? "--duration" : NULL, seconds, NULL },
		      simpleperf->log_fd, simpleperf->log_fd);
}

/* Any signal that ends a run makes the tool finish its file. */
static int wait_for(const struct recorder *recorder)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	int status = 0;
	for (pid_t found;
	     recorder->pid > 0 && (found = waitpid(recorder->pid, &status, WNOHANG)) >= 0;) {
		if (found)
			return spawn_status(status);
		poll(&(struct pollfd){ signals_fd(), POLLIN, 0 }, 1, -1);
		wakeup_clear(signals_fd());
		for (size_t i = 0; i < COUNT_OF(endings); i++)
			if (signals_take(endings[i]))
				kill(recorder->pid, SIGTERM);
	}
	return SPAWN_NOT_FOUND;
}

/* Returns false, with the tool's last words as the error, if it has left no file. */
static bool has_recorded(const struct recorder *recorder, int status, struct error *error)
{
	struct stat file;
	if (stat(recorder->path, &file) == 0 && file.st_size)
		return true;
	SCOPED(buffer_free) struct buffer log = { 0 };
	lseek(recorder->log_fd, 0, SEEK_SET);
	file_read_rest(recorder->log_fd, MIB, &log);
	buffer_truncate(&log, log.size - (log.size && log.data[log.size - 1] == '\n'));
	const char *last = strrchr(buffer_text(&log), '\n');
	error_format(error, "%s has recorded nothing (%s)", recorder->name,
		     status == SPAWN_NOT_FOUND ? "the phone lacks it"
		     : last                    ? last + 1
					       : buffer_text(&log));
	return false;
}

/* If the two files cannot be joined, they stay. */
static int save(const struct recorder *simpleperf, int status, const struct recorder *perfetto,
		int trace_status, const char *path, struct error *error)
{
	struct error why;
	int err = 0;
	bool has_trace = has_recorded(perfetto, trace_status, &why);
	if (!has_recorded(simpleperf, status, error)) {
		err = -EIO;
	} else if ((err = session_save_output((const char *[]){ "cat", simpleperf->path,
								has_trace ? perfetto->path : NULL,
								NULL },
					      path, error))) {
		return error_set(error, err, "%s (the data is still in %s and %s)", error->text,
				 simpleperf->path, perfetto->path);
	} else if (!has_trace) {
		warn("%s, so there are no thread states, markers or frames", why.text);
	}
	unlink(simpleperf->path);
	unlink(perfetto->path);
	return err;
}

static int record(const struct options *options, const char *path, struct error *error)
{
	const char *package = options->session.target.app;
	SCOPED(file_close) int samples_log_fd = file_open_scratch();
	SCOPED(file_close) int trace_log_fd = file_open_scratch();
	struct recorder simpleperf = { "Simpleperf", .log_fd = samples_log_fd };
	struct recorder perfetto = { "Perfetto", .log_fd = trace_log_fd };
	snprintf(simpleperf.path, sizeof(simpleperf.path), SAMPLES_PATH, getpid());
	snprintf(perfetto.path, sizeof(perfetto.path), TRACE_PATH, getpid());
	session_catch_signals();
	signals_catch(SIGCHLD);
	warn("%s is not debuggable, so the phone's Simpleperf and Perfetto record it, with their "
	     "own settings; Ctrl-C ends that",
	     package);
	start_perfetto(&perfetto, package);
	start_simpleperf(&simpleperf, package, options->session.run.duration_ns);
	int status = wait_for(&simpleperf);
	if (perfetto.pid > 0)
		kill(perfetto.pid, SIGTERM);
	return save(&simpleperf, status, &perfetto, wait_for(&perfetto), path, error);
}

int run_system_recorders(struct options *options, struct error *error)
{
	bool only_records = options->command->bit == FOR_RECORD;
	bool prints = options_want_printing(options);
	if (options->command->bit == FOR_STAT || options->rotate_ns || options->triggers.count ||
	    options->interval_ns)
		return error_set(error, -EACCES,
				 "%s is only profileable, so it can be recorded once and no more; "
				 "use `record --app`, or build it with android:debuggable=\"true\"",
				 options->session.target.app);
	const char *path = options->session.recording;
	if (!path)
		path = options->output && (only_records || !prints) ? options->output
								    : SESSION_DEFAULT_PATH;
	int err = record(options, path, error);
	if (!err)
		warn("recorded %s", path);
	if (err || only_records)
		return err;
	if (!VEC_PUSH(&options->operands, path))
		return error_no_memory(error);
	return prints ? command_report(options, error) : command_view(options, error);
}
