/* Starts other programs with posix_spawn, and waits for them. */
#include "base/process/spawn.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/system.h"

pid_t spawn(const char *const *words, int stdout_fd, int stderr_fd)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, stdout_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDERR_FILENO);
	/* Our threads block every signal, and the child must not inherit that mask. */
	posix_spawnattr_t attributes;
	sigset_t none;
	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	pid_t pid;
	int err =
		posix_spawnp(&pid, words[0], &actions, &attributes, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return err ? -err : pid;
}

int spawn_status(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

int spawn_wait(pid_t pid)
{
	int status = 0;
	bool has_ended = pid >= 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) >= 0;
	return has_ended ? spawn_status(status) : SPAWN_NOT_FOUND;
}

int spawn_ask(const char *const *words, struct buffer *answer)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return SPAWN_NOT_FOUND;
	pid_t pid = spawn(words, ends[1], ends[1]);
	close(ends[1]);
	file_read_rest(ends[0], SIZE_MAX, answer);
	close(ends[0]);
	return spawn_wait(pid);
}
