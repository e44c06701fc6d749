/* Reads a thread's files in /proc and its stack, and starts the threads that do such reads. */
#ifndef COMMON_INSPECT_H
#define COMMON_INSPECT_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define MOST_STACK_BYTES (128 * 1024)

/* How a user of this machine becomes root. */
static inline const char *root_remedy(void)
{
	return access("/system/bin/getprop", F_OK) == 0
		       ? "use `adb root`, or su, on a phone that allows it"
		       : "run lanetop with sudo";
}

/* A descriptor, or a negative errno. */
static inline int open_task_file(int32_t pid, int32_t tid, const char *name)
{
	char path[96];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* 0, or a negative errno, which `fd` may be itself; the text is then empty. */
static inline int reread_text(int fd, char *text, size_t text_bytes)
{
	ssize_t got = fd < 0 ? -1 : pread(fd, text, text_bytes - 1, 0);
	text[got > 0 ? got : 0] = '\0';
	return got >= 0 ? 0 : fd < 0 ? fd : -errno;
}

static inline int read_task_file(int32_t pid, int32_t tid, const char *name, char *text,
				 size_t text_bytes)
{
	int fd = open_task_file(pid, tid, name);
	int err = reread_text(fd, text, text_bytes);
	if (fd >= 0)
		close(fd);
	return err;
}

/* What a descriptor leads to. `link` holds PATH_MAX. */
static inline bool read_task_link(int32_t pid, int32_t tid, int32_t fd, char *link)
{
	char path[96];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/fd/%d", pid, tid, fd);
	ssize_t length = readlink(path, link, PATH_MAX - 1);
	link[length > 0 ? length : 0] = '\0';
	return length > 0;
}

/* The id that a thread has in its own PID namespace; `tid` if that cannot be read. */
static inline int32_t read_inner_tid(int32_t pid, int32_t tid)
{
	char text[4096];
	read_task_file(pid, tid, "status", text, sizeof(text));
	char *at = strstr(text, "\nNSpid:");
	for (at = at ? at + strlen("\nNSpid:") : NULL; at && *at == '\t';)
		tid = (int32_t)strtol(at, &at, 10);
	return tid;
}

/* By pages, since a read that meets an unmapped one gives nothing of that part. */
static inline uint64_t copy_stack(int32_t tid, uint64_t sp, char *stack, size_t size_bytes)
{
	struct iovec local = { stack, size_bytes };
	struct iovec remote[MOST_STACK_BYTES / PAGE_BYTES];
	size_t count = 0;
	for (; count < size_bytes / PAGE_BYTES && count < MOST_STACK_BYTES / PAGE_BYTES; count++) {
		remote[count] =
			(struct iovec){ (void *)(uintptr_t)sp, PAGE_BYTES - sp % PAGE_BYTES };
		sp += remote[count].iov_len;
	}
	ssize_t got = process_vm_readv(tid, &local, 1, remote, count, 0);
	return got > 0 ? (uint64_t)got : 0;
}

/*
 * A look must come when it is due. One that waited for the CPU would come when a thread gives that
 * up, as at a system call or an unlock. Since Linux 6.12 anyone may ask for a short turn, which
 * comes first.
 */
static inline void thread_ask_prompt_wakeups(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attr = { sizeof(attr), SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
		   .runtime_ns = 100000 };
	syscall(SYS_sched_setattr, 0, &attr, 0);
	prctl(PR_SET_TIMERSLACK, 1);
}

/* For reads that can block. It takes no signal but its own faults. 0, or an errno. */
static inline int start_reader(pthread_t *thread, const char *name, void *(*run)(void *),
			       void *argument)
{
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE };
	for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
		sigdelset(&all, faults[i]);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	int err = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!err)
		pthread_setname_np(*thread, name);
	return err;
}

#endif
