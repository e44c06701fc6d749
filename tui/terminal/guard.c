/* Restores the terminal from the crash handler, or from a child process that sees lanetop die. */
#include "tui/terminal/guard.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/process/crash.h"
#include "base/system.h"
#include "base/text.h"

/* This state is global because a signal handler reads it. */
static struct {
	int tty_fd, pipe_fd;
	pid_t pid;
	struct termios original, ours;
	char reset[256];
} guard;

/* If the shell has already set its own terminal modes, they are left as they are. */
static void restore(void)
{
	struct termios now;
	file_write_all(STDOUT_FILENO, guard.reset, strlen(guard.reset));
	if (tcgetattr(guard.tty_fd, &now) == 0 && now.c_lflag == guard.ours.c_lflag &&
	    now.c_iflag == guard.ours.c_iflag)
		tcsetattr(guard.tty_fd, TCSANOW, &guard.original);
}

static void restore_after_fault(void)
{
	restore();
	file_write_all(guard.pipe_fd, "", 1);
}

static _Noreturn void watch_parent(int pipe_fd)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	child_set_name("tty-guard");
	/*
	 * The child closes all other descriptors. Otherwise it would keep our perf events alive, or
	 * hold open a pipe whose reader is waiting for the end.
	 */
	guard.tty_fd = fcntl(guard.tty_fd, F_DUPFD, STDERR_FILENO + 1);
	dup2(pipe_fd, STDIN_FILENO);
	guard.tty_fd = dup2(guard.tty_fd, STDERR_FILENO);
	file_close_from(STDERR_FILENO + 1);
	/* lanetop writes a byte once the terminal is restored. End of file means that it died. */
	char done;
	if (read(STDIN_FILENO, &done, 1) == 0)
		restore();
	_exit(0);
}

void guard_arm(int tty_fd, const struct termios *original, const char *reset)
{
	guard.tty_fd = tty_fd;
	guard.pipe_fd = -1;
	guard.original = *original;
	tcgetattr(tty_fd, &guard.ours);
	text_copy(guard.reset, sizeof(guard.reset), reset);
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) == 0) {
		if ((guard.pid = fork()) == 0)
			watch_parent(ends[0]);
		close(ends[0]);
		guard.pipe_fd = ends[1];
	}
	crash_set_undo(restore_after_fault);
}

void guard_disarm(void)
{
	crash_set_undo(NULL);
	file_write_all(guard.pipe_fd, "", 1);
	file_close(&guard.pipe_fd);
	if (guard.pid > 0)
		TEMP_FAILURE_RETRY(waitpid(guard.pid, NULL, 0));
}
