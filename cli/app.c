/*
 * Without root, only an app itself may profile its processes. So lanetop copies itself into the
 * app's folder with run-as, runs the copy as the app, and fetches the files that the copy wrote.
 */
#include "cli/app.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "base/process/outbox.h"
#include "base/process/signals.h"
#include "base/process/spawn.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/app_list.h"
#include "cli/run.h"
#include "cli/system_recorders.h"
#include "target/shell_files.h"
#include "tracefs/trace_service.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* run-as starts in the app's folder, which is the only place that an app may run programs from. */
#define COPY "code_cache/lanetop"
#define INSTALL                                                                                 \
	"cmp -s \"$1/VERSION\" " COPY "/VERSION || { rm -rf " COPY " " COPY ".new && mkdir -p " \
	"code_cache && cp -R \"$1\" " COPY ".new && mv " COPY ".new " COPY                      \
	"; } && mkdir -p \"$2\""
#define RUN                                                                                       \
	"export " OUTBOX_FOLDER "=\"$PWD/$1\" TMPDIR=\"$PWD/$1\"; unset " OUTBOX_LIST "; shift; " \
	"echo $$ >\"$TMPDIR/.pid\"; exec " COPY "/lanetop \"$@\""

/* The copy of lanetop that runs as the app. */
struct app_copy {
	const char *package;
	char outbox[64]; /* The folder, inside the app's own, where the copy writes its files. */
};

/* Runs a shell script as the app. In the script, $1 is `argument` and $2 is the outbox. */
static int run_as_app(const struct app_copy *copy, const char *script, const char *argument,
		      struct buffer *answer)
{
	return spawn_ask((const char *[]){ "run-as", copy->package, "sh", "-c", script, "sh",
					   argument, copy->outbox, NULL },
			 answer);
}

static int refuse_missing(const char *package, struct error *error)
{
	return error_set(error, -ENOENT,
			 "no app named %s is installed; see the names with `pm list packages`",
			 package);
}

static int check_installed(const char *package, struct error *error)
{
	SCOPED(buffer_free) struct buffer answer = { 0 };
	/* pm prints nothing for an unknown package. Any other failure comes with a message. */
	int status = spawn_ask((const char *[]){ "pm", "path", package, NULL }, &answer);
	return status != SPAWN_NOT_FOUND && !answer.size ? refuse_missing(package, error) : 0;
}

/* Returns -EPERM if the app is not debuggable. */
static int install_copy(const struct app_copy *copy, struct error *error)
{
	char folder[PATH_MAX] = "";
	SCOPED(buffer_free) struct buffer text = { 0 };
	home_path("..", &text);
	if (!realpath(buffer_text(&text), folder))
		text_copy(folder, sizeof(folder), buffer_text(&text));
	buffer_truncate(&text, 0);
	if (run_as_app(copy, INSTALL, folder, &text) == 0)
		return 0;
	const char *said = buffer_text(&text);
	if (strstr(said, "unknown package") || strstr(said, "is unknown"))
		return refuse_missing(copy->package, error);
	if (strstr(said, "not debuggable"))
		return error_set(error, -EPERM,
				 "%s is not debuggable or profileable; build it with "
				 "android:debuggable=\"true\" or "
				 "<profileable android:shell=\"true\"/>, or %s",
				 copy->package, system_root_remedy());
	return error_set(
		error, -EACCES,
		"run-as cannot copy %s into %s (%.*s); let every user read that folder, or %s",
		folder, copy->package, (int)strcspn(said, "\n"), said, system_root_remedy());
}

/* The copy runs as the app's user, so a signal must be sent to it as that user. */
static void pass_signals_on(const struct app_copy *copy)
{
	static const int passed[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2 };
	wakeup_clear(signals_fd());
	for (size_t i = 0; i < COUNT_OF(passed); i++) {
		enum signal_sender sender = signals_take(passed[i]);
		SCOPED(buffer_free) struct buffer answer = { 0 };
		if (sender == SIGNAL_FROM_PROCESS || (sender && passed[i] == SIGHUP))
			run_as_app(copy, "kill -s \"$1\" \"$(cat \"$2/.pid\")\"",
				   sigabbrev_np(passed[i]), &answer);
	}
}

/*
 * Waits for the copy to exit, and returns its status. An app may not use tracefs, setprop or
 * dumpsys, so meanwhile this process uses them on behalf of the copy.
 */
static int serve_copy(const struct app_copy *copy, pid_t pid, struct trace_service *service,
		      int service_fd)
{
	session_catch_signals();
	signals_catch(SIGUSR2);
	signals_catch(SIGCHLD);
	struct pollfd ready[] = { { signals_fd(), POLLIN, 0 }, { service_fd, POLLIN, 0 } };
	int status = 0;
	for (pid_t found; pid > 0 && (found = waitpid(pid, &status, WNOHANG | WUNTRACED)) >= 0;) {
		if (found && !WIFSTOPPED(status))
			return spawn_status(status);
		if (found)
			raise(SIGTSTP);
		if (poll(ready, COUNT_OF(ready), -1) > 0 && ready[1].revents &&
		    !trace_service_serve(service, service_fd))
			ready[1].fd = -1;
		pass_signals_on(copy);
	}
	return SPAWN_NOT_FOUND;
}

/* Makes our end and the copy's end of a socket, and names the second in a variable. */
static void make_socket(int type, const char *variable, int ends[2])
{
	if (socketpair(AF_UNIX, type, 0, ends) == 0)
		fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	else
		ends[0] = ends[1] = -1;
	setenv(variable, FORMAT_PATH("%d", ends[1]), true);
}

static int run_copy(const struct app_copy *copy, char *const *arguments)
{
	const char *start[] = { "run-as", copy->package, "sh", "-c", RUN, "sh", copy->outbox };
	SCOPED_VEC VEC(const char *) words = { 0 };
	bool whole = VEC_APPEND(&words, start, COUNT_OF(start));
	do
		whole &= VEC_PUSH(&words, *arguments);
	while (*arguments++);
	int ends[2];
	int file_ends[2];
	struct trace_service *service = trace_service_new();
	make_socket(SOCK_STREAM, TRACE_SERVICE_VARIABLE, ends);
	make_socket(SOCK_SEQPACKET, SHELL_FILES_VARIABLE, file_ends);
	pid_t pid = whole && service ? spawn(words.items, STDOUT_FILENO, STDERR_FILENO) : -ENOMEM;
	file_close(&ends[1]);
	file_close(&file_ends[1]);
	shell_files_serve(file_ends[0]);
	int status = serve_copy(copy, pid, service, ends[0]);
	trace_service_free(service);
	file_close(&ends[0]);
	return status;
}

static int fetch(const struct app_copy *copy, const char *name, struct error *error)
{
	SCOPED(buffer_free) struct buffer path = { 0 };
	outbox_path_of(name, &path);
	const char *kept = FORMAT_PATH("%s/%s", copy->outbox, name);
	const char *const cat[] = { "run-as", copy->package, "cat", kept, NULL };
	int err = session_save_output(cat, buffer_text(&path), error);
	if (err)
		error_format(error, "%s (`run-as %s cat %s` still prints the file)", error->text,
			     copy->package, kept);
	return err;
}

static int fetch_all(const struct app_copy *copy, struct error *error)
{
	SCOPED(buffer_free) struct buffer names = { 0 };
	char name[NAME_MAX + 1];
	if (run_as_app(copy, "ls \"$2\"", "", &names) != 0)
		return error_set(error, -EIO,
				 "cannot list the app's folder %s; was the app removed?",
				 copy->outbox);
	int err = 0;
	for (const char *list = buffer_text(&names);
	     !err && text_split(&list, "\n", name, sizeof(name));)
		err = fetch(copy, name, error);
	if (!err)
		run_as_app(copy, "rm -rf \"$2\"", "", &names);
	return err;
}

int command_for_app(struct options *options, char *const *arguments, struct error *error)
{
	struct app_copy copy = { .package = options->session.target.app };
	if (copy.package[strspn(copy.package, NAME_CHARACTERS)])
		return error_set(error, -EUSAGE,
				 "--app: '%s' is no package name; give one like com.example.game",
				 copy.package);
	if (!system_is_android())
		return error_set(error, -EUSAGE,
				 "--app is for Android; reach a phone with lanetop-adb, or attach "
				 "here with -p NAME");
	/* The copy itself, and root, can profile the app directly. */
	if (getenv(OUTBOX_FOLDER))
		return options->command->run(options, error);
	int err = geteuid() ? run_check_request(options, error)
			    : check_installed(copy.package, error);
	if (err || !geteuid())
		return err ? err : options->command->run(options, error);

	snprintf(copy.outbox, sizeof(copy.outbox), COPY "-%d-%jd", getpid(), (intmax_t)time(NULL));
	signal(SIGCHLD, SIG_DFL);
	err = install_copy(&copy, error);
	if (err == -EPERM && app_kind_of(copy.package) != APP_CLOSED) {
		*error = (struct error){ "" };
		return run_system_recorders(options, error);
	}
	if (err)
		return err;
	int status = run_copy(&copy, arguments);
	err = fetch_all(&copy, error);
	return err ? err : status;
}
