/*
 * Records how each lanetop process ends, wherever a test has started it: under a shell, in tmux,
 * through ssh or in a namespace. The harness links this library into its copy of lanetop.
 *
 * A process creates a file in FOLDER when it starts, and removes the file as the last step of
 * exit(). The file is locked for as long as the process lives. So a file that is not locked belongs
 * to a process that was ended by a signal or by a sanitizer. Sanitizers write their reports to the
 * same folder.
 *
 * The library keeps no descriptor open and installs no signal handler. It makes raw system calls,
 * so that the mocks which make calls fail do not affect it.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifndef FOLDER
#define FOLDER "exits"
#endif
#define PAGE_BYTES 4096

static char own_path[sizeof(FOLDER) + 64];
static pid_t own_pid;
static char command[512];

/* The file appears under its final name only when it is locked. */
static void create_locked_file(void)
{
	char new_path[sizeof(own_path) + 8];
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	own_pid = getpid();
	snprintf(own_path, sizeof(own_path), FOLDER "/process.%d.%ld", own_pid, now.tv_nsec);
	snprintf(new_path, sizeof(new_path), FOLDER "/new.%d.%ld", own_pid, now.tv_nsec);
	long fd = syscall(SYS_openat, AT_FDCWD, new_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	syscall(SYS_fchmod, fd, 0666);
	syscall(SYS_write, fd, command, strlen(command));
	syscall(SYS_flock, fd, LOCK_EX);
	/* A mapping keeps the lock after the descriptor is closed. Children do not inherit it. */
	long mapping = syscall(SYS_mmap, NULL, PAGE_BYTES, PROT_NONE, MAP_SHARED, fd, 0L);
	syscall(SYS_madvise, mapping, PAGE_BYTES, MADV_DONTFORK);
	syscall(SYS_close, fd);
	syscall(SYS_renameat2, AT_FDCWD, new_path, AT_FDCWD, own_path, 0);
}

static void record_exit(int status, void *unused)
{
	(void)status, (void)unused;
	if (getpid() == own_pid)
		syscall(SYS_unlinkat, AT_FDCWD, own_path, 0);
}

/* An exit handler that is registered this early runs after all others, and after destructors. */
static __attribute__((constructor)) void record_start(int argc, char **argv)
{
	for (int i = 0; i < argc; i++) {
		size_t length = strlen(command);
		snprintf(command + length, sizeof(command) - length, "%s ", argv[i]);
	}
	create_locked_file();
	on_exit(record_exit, NULL);
}

/* A child that lanetop has forked has no file, until lanetop's crash handler calls this in it. */
int raise(int signal) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	if (getpid() != own_pid && signal != SIGTSTP && signal != SIGSTOP)
		create_locked_file();
	return pthread_kill(pthread_self(), signal);
}

/* The sanitizers look these functions up by name. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define SANITIZER_OPTIONS(function, more)                 \
	const char *function(void);                       \
	const char *function(void)                        \
	{                                                 \
		return "log_path=" FOLDER "/report" more; \
	}
SANITIZER_OPTIONS(__asan_default_options, ":verify_asan_link_order=0")
SANITIZER_OPTIONS(__ubsan_default_options, ":print_stacktrace=1")
SANITIZER_OPTIONS(__tsan_default_options, "")
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
