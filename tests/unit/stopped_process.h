/* Starts a real program on x86-64, stops it with ptrace, and captures its registers and stack. */
#pragma once

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/procfs.h"
#include "base/system.h"
#include "base/text.h"
#include "tests/unit/unit.h"
#include "unwind/stacks.h"

/* Each of these runs until it is killed. */
static const char *const busy_commands[] = {
	"exec xz -c </dev/urandom >/dev/null",
	"exec sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n) "
	"select count(distinct hex(i % 9973)) from n'",
	"exec /usr/bin/python3 -c 'import json, re\nwhile True: re.sub(\"a+\", \"b\", "
	"json.dumps(sorted(map(str, range(999)))))'",
};

struct stopped_process {
	pid_t pid;
	int memory_fd;
};

static inline void stopped_process_wait(const struct stopped_process *process)
{
	int status;
	assert_int_equal(waitpid(process->pid, &status, 0), process->pid);
	assert_true(WIFSTOPPED(status));
}

static inline void stopped_process_interrupt(const struct stopped_process *process)
{
	assert_int_equal(ptrace(PTRACE_INTERRUPT, process->pid, 0, 0), 0);
	stopped_process_wait(process);
}

/* Returns once the program has used enough CPU time to have loaded its libraries. */
static inline struct stopped_process stopped_process_start(const char *command)
{
	struct stopped_process process = { .pid = fork() };
	if (process.pid == 0)
		_exit(execl("/bin/sh", "sh", "-c", command, NULL));
	clockid_t clock;
	assert_int_equal(clock_getcpuclockid(process.pid, &clock), 0);
	for (struct timespec used = { 0 }; !used.tv_sec && used.tv_nsec < 150 * MS; usleep(5000)) {
		assert_int_equal(waitpid(process.pid, NULL, WNOHANG), 0);
		assert_int_equal(clock_gettime(clock, &used), 0);
	}
	process.memory_fd = open(FORMAT_PATH("/proc/%d/mem", process.pid), O_RDONLY);
	assert_int_equal(ptrace(PTRACE_SEIZE, process.pid, 0, PTRACE_O_EXITKILL), 0);
	stopped_process_interrupt(&process);
	return process;
}

static inline void stopped_process_run_briefly(const struct stopped_process *process)
{
	ptrace(PTRACE_CONT, process->pid, 0, 0);
	usleep(500);
	stopped_process_interrupt(process);
}

static inline void stopped_process_step(const struct stopped_process *process)
{
	ptrace(PTRACE_SINGLESTEP, process->pid, 0, 0);
	stopped_process_wait(process);
}

/* The capture is valid until the next one. Its process is 1. */
static inline void stopped_process_capture(const struct stopped_process *process,
					   struct capture *capture)
{
	static uint8_t bytes[256 * KIB];
	struct user_regs_struct r;
	assert_int_equal(ptrace(PTRACE_GETREGS, process->pid, 0, &r), 0);
	ssize_t got = pread(process->memory_fd, bytes, sizeof(bytes), (off_t)r.rsp);
	*capture = (struct capture){ 1,
				     clock_now_ns(),
				     .arch = &arch_native,
				     .method = CAPTURE_COPY,
				     .has_user = true,
				     .memory = { r.rsp, bytes, (size_t)MAX(got, 0) },
				     .registers = { r.rip,
						    { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
						      r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12,
						      r.r13, r.r14, r.r15 },
						    0xffff } };
}

static inline void stopped_process_end(const struct stopped_process *process)
{
	kill(process->pid, SIGKILL);
	waitpid(process->pid, NULL, 0);
	close(process->memory_fd);
}
