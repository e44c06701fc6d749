/* --app: checks the package, and without root runs a copy of lanetop as that app. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/outbox.h"
#include "base/signals.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "file/destination.h"

#define NOT_FOUND 127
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

static pid_t spawn(const char *const *words, int stdout_fd, int stderr_fd)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, stdout_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDERR_FILENO);
	pid_t pid;
	int err = posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	return err ? -err : pid;
}

static int shell_status(int status)
{
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int wait_for(pid_t pid)
{
	int status = 0;
	return pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 ? NOT_FOUND
									   : shell_status(status);
}

/* Returns its exit status, and appends all that it prints. */
static int ask(const char *const *words, struct buffer *answer)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return NOT_FOUND;
	pid_t pid = spawn(words, ends[1], ends[1]);
	close(ends[1]);
	char block[4096];
	for (ssize_t got; (got = read(ends[0], block, sizeof(block))) > 0;)
		buffer_add(answer, block, (size_t)got);
	close(ends[0]);
	return wait_for(pid);
}

static int tell_app(const struct visit *visit, const char *script, const char *argument,
		    struct buffer *answer)
{
	return ask((const char *[]){ "run-as", visit->package, "sh", "-c", script, "sh", argument,
				     visit->outbox, NULL },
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
	bool is_missing =
		ask((const char *[]){ "pm", "path", package, NULL }, &answer) != NOT_FOUND &&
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
	bell_clear(signals_fd());
	for (size_t i = 0; i < COUNT_OF(passed); i++) {
		enum signal_sender sender = signals_take(passed[i]);
		struct buffer answer = { 0 };
		if (sender == SIGNAL_FROM_PROCESS || (sender && passed[i] == SIGHUP))
			tell_app(visit, "kill -s \"$1\" \"$(cat \"$2/.pid\")\"",
				 sigabbrev_np(passed[i]), &answer);
		buffer_free(&answer);
	}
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
	pid_t pid = whole ? spawn(words.items, STDOUT_FILENO, STDERR_FILENO) : -ENOMEM;
	VEC_FREE(&words);
	session_catch_signals();
	signals_catch(SIGCHLD);
	int status = 0;
	for (pid_t found; pid > 0 && (found = waitpid(pid, &status, WNOHANG | WUNTRACED)) >= 0;) {
		if (found && !WIFSTOPPED(status))
			return shell_status(status);
		if (found)
			raise(SIGTSTP);
		poll(&(struct pollfd){ signals_fd(), POLLIN, 0 }, 1, -1);
		pass_signals_on(visit);
	}
	return NOT_FOUND;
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
	if (!err && wait_for(spawn(cat, destination.fd, STDERR_FILENO)) != 0)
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
