/*
 * The child waits on a socket, the gate. lanetop releases it by sending the further environment
 * variables, and the child answers only if its exec fails.
 */
#include "target/launch.h"

#include <envz.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/system.h"
#include "base/text.h"

static bool redirect(const struct launch_options *options)
{
	if (options->background) {
		setpgid(0, 0);
		if (isatty(STDIN_FILENO) &&
		    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0)
			return false;
	}
	return (options->stdout_fd < 0 || dup2(options->stdout_fd, STDOUT_FILENO) >= 0) &&
	       (options->stderr_fd < 0 || dup2(options->stderr_fd, STDERR_FILENO) >= 0);
}

/* If lanetop dies or gives up before the release, the gate closes and the command never runs. */
static void await_release(const struct launch_options *options, int gate_fd)
{
	size_t size_bytes;
	if (recv(gate_fd, &size_bytes, sizeof(size_bytes), MSG_WAITALL) != sizeof(size_bytes))
		_exit(1);
	char *added = malloc(size_bytes + 1);
	if (!added ||
	    (size_bytes && recv(gate_fd, added, size_bytes, MSG_WAITALL) != (ssize_t)size_bytes))
		_exit(1);
	environ = (char **)options->environment;
	for (size_t at = 0; at < size_bytes; at += strlen(added + at) + 1)
		putenv(added + at);
}

static _Noreturn void run_child(const struct launch_options *options, int gate_fd)
{
	await_release(options, gate_fd);
	if (redirect(options))
		execvp(options->argv[0], options->argv);
	int reason = errno;
	send(gate_fd, &reason, sizeof(reason), MSG_NOSIGNAL);
	_exit(reason == ENOENT ? 127 : 126);
}

int launch_hold(struct launch *launch, const struct launch_options *options, struct error *error)
{
	int gate[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
		return error_set(error, error_code(), "cannot start a command: %m");
	pid_t pid = fork();
	if (pid == 0) {
		close(gate[0]);
		run_child(options, gate[1]);
	}
	close(gate[1]);
	if (pid < 0) {
		close(gate[0]);
		return error_set(error, error_code(),
				 "cannot start a command: %m; check ulimit -u");
	}
	/* If lanetop's parent left SIGCHLD ignored, the kernel would discard the exit status. */
	signal(SIGCHLD, SIG_DFL);
	*launch = (struct launch){ .pid = pid,
				   .command = options->argv[0],
				   .environment = options->environment,
				   .gate_fd = gate[0],
				   .background = options->background };
	return 0;
}

/*
 * The command is left a zombie, so that its clocks can still be read. A stop for lanetop's own
 * ptrace does not count as an exit.
 */
static bool has_exited(struct launch *launch, int flags)
{
	siginfo_t info = { 0 };
	if (launch->pid && !launch->exited &&
	    TEMP_FAILURE_RETRY(
		    waitid(P_PID, (id_t)launch->pid, &info, WEXITED | WNOWAIT | flags)) == 0 &&
	    info.si_pid && info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED) {
		launch->exited = true;
		launch->status = info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
	}
	return launch->exited;
}

const char *launch_variable(const struct launch *launch, const char *name)
{
	const char *value = envz_get(launch->added, launch->added_bytes, name);
	for (char *const *entry = launch->environment; entry && *entry && !value; entry++)
		value = envz_get(*entry, strlen(*entry) + 1, name);
	return value;
}

int launch_open_command(const struct launch *launch)
{
	struct stat file;
	if (strchr(launch->command, '/'))
		return file_open_regular(launch->command, &file);
	int fd = -ENOENT;
	const char *folders = launch_variable(launch, "PATH");
	while (fd < 0 && folders && *folders) {
		int length = (int)strcspn(folders, ":");
		fd = file_open_regular(FORMAT_PATH("%.*s/%s", length, folders, launch->command),
				       &file);
		folders += length + (folders[length] == ':');
	}
	return fd;
}

int launch_set_variable(struct launch *launch, const char *name, const char *value)
{
	if (!launch_is_held(launch))
		return -ESRCH;
	/* The value may be one that launch_variable returned, and that is about to be replaced. */
	char *copy = strdup(value);
	int err = copy ? -envz_add(&launch->added, &launch->added_bytes, name, copy) : -ENOMEM;
	free(copy);
	return err;
}

int launch_release(struct launch *launch, struct error *error)
{
	int reason = 0;
	/* A successful exec closes the child's end of the gate, so no answer means success. */
	size_t size_bytes = launch->added_bytes;
	if (send(launch->gate_fd, &size_bytes, sizeof(size_bytes), MSG_NOSIGNAL) < 0 ||
	    (size_bytes && send(launch->gate_fd, launch->added, size_bytes, MSG_NOSIGNAL) < 0) ||
	    TEMP_FAILURE_RETRY(read(launch->gate_fd, &reason, sizeof(reason))) != sizeof(reason))
		reason = 0;
	file_close(&launch->gate_fd);
	if (!reason)
		return 0;

	has_exited(launch, 0);
	const char *remedy = "check that it is a program for this machine";
	if (reason == ENOENT)
		remedy = strchr(launch->command, '/')
				 ? "check the path, and its interpreter if it is a script"
				 : "check the name and PATH, or start it with ./";
	else if (reason == EACCES)
		remedy = "check that it is a file and executable (chmod +x)";
	return error_set(error, -reason, "cannot run '%s': %s; %s", launch->command,
			 strerror(reason), remedy);
}

bool launch_poll(struct launch *launch)
{
	return has_exited(launch, WNOHANG);
}

void launch_signal(const struct launch *launch, int signal)
{
	if (launch->pid && !launch->exited &&
	    !(launch->background && kill(-launch->pid, signal) == 0))
		kill(launch->pid, signal);
}

void launch_close(struct launch *launch)
{
	free(launch->added);
	if (launch_is_held(launch)) {
		kill(launch->pid, SIGKILL);
		file_close(&launch->gate_fd);
		has_exited(launch, 0);
	}
	if (launch->exited)
		waitpid(launch->pid, NULL, WNOHANG);
}
