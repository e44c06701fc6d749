/* --app: checks the package, and without root runs a copy of lanetop as that app. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/outbox.h"
#include "base/signals.h"
#include "base/spawn.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "recording/destination.h"
#include "tracefs/trace_service.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* run-as starts in the app's folder, and an app may run programs from nowhere else. */
#define COPY "code_cache/lanetop"
#define INSTALL                                                                                 \
	"cmp -s \"$1/VERSION\" " COPY "/VERSION || { rm -rf " COPY " " COPY ".new && mkdir -p " \
	"code_cache && cp -R \"$1\" " COPY ".new && mv " COPY ".new " COPY                      \
	"; } && mkdir -p \"$2\""
#define RUN                                                                                       \
	"export " OUTBOX_FOLDER "=\"$PWD/$1\" TMPDIR=\"$PWD/$1\"; unset " OUTBOX_LIST "; shift; " \
	"echo $$ >\"$TMPDIR/.pid\"; exec " COPY "/lanetop \"$@\""

struct visit {
	const char *package;
	char outbox[64];
};

typedef VEC(const char *) word_list;

static int tell_app(const struct visit *visit, const char *script, const char *argument,
		    struct buffer *answer)
{
	return spawn_ask((const char *[]){ "run-as", visit->package, "sh", "-c", script, "sh",
					   argument, visit->outbox, NULL },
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
	struct buffer answer = { 0 };
	/* With anything to say, pm has failed for another reason. */
	bool is_missing = spawn_ask((const char *[]){ "pm", "path", package, NULL }, &answer) !=
				  SPAWN_NOT_FOUND &&
			  !answer.size;
	buffer_free(&answer);
	return is_missing ? refuse_missing(package, error) : 0;
}

static int install_copy(const struct visit *visit, struct error *error)
{
	char folder[PATH_MAX] = "";
	struct buffer text = { 0 };
	home_path("..", &text);
	if (!realpath(buffer_text(&text), folder))
		text_copy(folder, sizeof(folder), buffer_text(&text));
	buffer_truncate(&text, 0);
	int status = tell_app(visit, INSTALL, folder, &text);
	const char *said = buffer_text(&text);
	int err = 0;
	if (status && (strstr(said, "unknown package") || strstr(said, "is unknown")))
		err = refuse_missing(visit->package, error);
	else if (status && strstr(said, "not debuggable"))
		err = error_set(error, -EACCES,
				"%s is not debuggable; build it with android:debuggable=\"true\", "
				"or %s",
				visit->package, system_root_remedy());
	else if (status)
		err = error_set(error, -EACCES,
				"run-as cannot copy %s into %s (%.*s); let every user read that "
				"folder, or %s",
				folder, visit->package, (int)strcspn(said, "\n"), said,
				system_root_remedy());
	buffer_free(&text);
	return err;
}

/* It is another user now, so a signal has to be sent as that user. */
static void pass_signals_on(const struct visit *visit)
{
	static const int passed[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1 };
	wakeup_clear(signals_fd());
	for (size_t i = 0; i < COUNT_OF(passed); i++) {
		enum signal_sender sender = signals_take(passed[i]);
		struct buffer answer = { 0 };
		if (sender == SIGNAL_FROM_PROCESS || (sender && passed[i] == SIGHUP))
			tell_app(visit, "kill -s \"$1\" \"$(cat \"$2/.pid\")\"",
				 sigabbrev_np(passed[i]), &answer);
		buffer_free(&answer);
	}
}

/* An app may not use tracefs, setprop or dumpsys, so we do that for the copy. */
static int attend(const struct visit *visit, pid_t pid, struct trace_service *service,
		  int service_fd)
{
	struct pollfd ready[] = { { -1, POLLIN, 0 }, { service_fd, POLLIN, 0 } };
	session_catch_signals();
	signals_catch(SIGCHLD);
	ready[0].fd = signals_fd();
	int status = 0;
	for (pid_t found; pid > 0 && (found = waitpid(pid, &status, WNOHANG | WUNTRACED)) >= 0;) {
		if (found && !WIFSTOPPED(status))
			return spawn_status(status);
		if (found)
			raise(SIGTSTP);
		if (poll(ready, COUNT_OF(ready), -1) > 0 && ready[1].revents &&
		    !trace_service_serve(service, service_fd))
			ready[1].fd = -1;
		pass_signals_on(visit);
	}
	return SPAWN_NOT_FOUND;
}

static int run_copy(const struct visit *visit, char *const *arguments)
{
	const char *const start[] = {
		"run-as", visit->package, "sh", "-c", RUN, "sh", visit->outbox
	};
	word_list words = { 0 };
	bool whole = true;
	for (size_t i = 0; i < COUNT_OF(start); i++)
		whole &= VEC_PUSH(&words, start[i]);
	do
		whole &= VEC_PUSH(&words, *arguments);
	while (*arguments++);
	int ends[2] = { -1, -1 };
	char number[16];
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0)
		fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	struct trace_service *service = trace_service_new();
	snprintf(number, sizeof(number), "%d", ends[1]);
	setenv(TRACE_SERVICE_VARIABLE, number, true);
	pid_t pid = whole && service ? spawn(words.items, STDOUT_FILENO, STDERR_FILENO) : -ENOMEM;
	VEC_FREE(&words);
	file_close(&ends[1]);
	int status = attend(visit, pid, service, ends[0]);
	trace_service_free(service);
	file_close(&ends[0]);
	return status;
}

static int fetch(const struct visit *visit, const char *name, struct error *error)
{
	struct buffer path = { 0 };
	struct buffer kept = { 0 };
	struct destination destination;
	outbox_path_of(name, &path);
	buffer_printf(&kept, "%s/%s", visit->outbox, name);
	const char *const cat[] = { "run-as", visit->package, "cat", buffer_text(&kept), NULL };
	int err = destination_open_plain(&destination, buffer_text(&path), error);
	if (!err && spawn_wait(spawn(cat, destination.fd, STDERR_FILENO)) != 0)
		err = error_set(error, -EIO, "cannot copy %s out of the app", buffer_text(&path));
	if (!err)
		err = destination_commit(&destination, error);
	int closing = destination_close(&destination, err ? &(struct error){ 0 } : error);
	if (err || closing)
		error_format(error, "%s (`run-as %s cat %s` still prints it)", error->text,
			     visit->package, buffer_text(&kept));
	buffer_free(&path);
	buffer_free(&kept);
	return err ? err : closing;
}

static int fetch_all(const struct visit *visit, struct error *error)
{
	struct buffer names = { 0 };
	char name[NAME_MAX + 1];
	int err =
		tell_app(visit, "ls \"$2\"", "", &names) == 0
			? 0
			: error_set(error, -EIO,
				    "cannot fetch what was written in the app's folder %s; was the "
				    "app removed?",
				    visit->outbox);
	for (const char *list = buffer_text(&names);
	     !err && text_split(&list, "\n", name, sizeof(name));)
		err = fetch(visit, name, error);
	if (!err)
		tell_app(visit, "rm -rf \"$2\"", "", &names);
	buffer_free(&names);
	return err;
}

int command_for_app(struct options *options, char *const *arguments, struct error *error)
{
	struct visit visit = { .package = options->target.app };
	if (visit.package[strspn(visit.package, NAME_CHARACTERS)])
		return error_set(
			error, -EUSAGE,
			"--app: '%s' is no package name; give one such as com.example.game",
			visit.package);
	if (!system_is_android())
		return error_set(error, -EUSAGE,
				 "--app is for Android; reach a phone with lanetop-adb, or attach "
				 "here with -p NAME");
	bool is_inside = getenv(OUTBOX_FOLDER) != NULL;
	int err = is_inside   ? 0
		  : geteuid() ? session_check_request(options, error)
			      : check_installed(visit.package, error);
	if (err || is_inside || !geteuid())
		return err ? err : options->command->run(options, error);

	snprintf(visit.outbox, sizeof(visit.outbox), COPY "-%d-%jd", getpid(),
		 (intmax_t)time(NULL));
	signal(SIGCHLD, SIG_DFL);
	err = install_copy(&visit, error);
	if (err)
		return err;
	int status = run_copy(&visit, arguments);
	err = fetch_all(&visit, error);
	return err ? err : status;
}
