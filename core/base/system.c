/* Wraps the system calls for clocks, files, eventfds and threads. */
#include "base/system.h"

#include <linux/magic.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/text.h"

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t clock_now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_own_cpu_ns(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t clock_thread_cpu_ns(void)
{
	return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

int64_t clock_process_cpu_ns(int32_t pid)
{
	/* This is the kernel's id for the clock. clock_getcpuclockid would cost a second call. */
	clockid_t clock = (clockid_t)(~(uint32_t)pid << 3 | 2);
	struct timespec used;
	return clock_gettime(clock, &used) == 0 ? used.tv_sec * SECOND + used.tv_nsec : 0;
}

int clock_timeout_ms(int64_t deadline_ns)
{
	if (deadline_ns == INT64_MAX)
		return -1;
	int64_t left_ms = (deadline_ns - clock_now_ns() + MS - 1) / MS;
	return (int)CLAMP(left_ms, 0, INT_MAX);
}

int file_read_rest(int fd, size_t limit_bytes, struct buffer *out)
{
	char block[16384];
	for (ssize_t got; (got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) != 0;) {
		if (got < 0)
			return error_code();
		buffer_add(out, block, (size_t)got);
		if (out->failed || out->size > limit_bytes)
			return out->failed ? -ENOMEM : -EFBIG;
	}
	return 0;
}

int file_read(int folder_fd, const char *path, size_t limit_bytes, struct buffer *out)
{
	SCOPED(file_close) int fd = openat(folder_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	return fd < 0 ? error_code() : file_read_rest(fd, limit_bytes, out);
}

int64_t file_read_integer(const char *path, int64_t fallback)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	char *end;
	if (file_read(AT_FDCWD, path, 4096, &text) != 0 || !text.size)
		return fallback;
	int64_t value = strtoll(text.data, &end, 10);
	return end == text.data ? fallback : value;
}

int file_write_all(int fd, const void *data, size_t size_bytes)
{
	for (const char *at = data; size_bytes;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, at, size_bytes));
		if (written <= 0)
			return error_code();
		at += written;
		size_bytes -= (size_t)written;
	}
	return 0;
}

int file_open_temporary(void)
{
	/* /tmp comes after /var/tmp because it is often in memory. Android has only the last. */
	const char *folders[] = { secure_getenv("TMPDIR"), "/var/tmp", "/tmp", "/data/local/tmp" };
	int err = 0;
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		if (!folders[i] || !*folders[i])
			continue;
		char *path = FORMAT_PATH("%s/lanetop-XXXXXX", folders[i]);
		int fd = mkostemp(path, O_CLOEXEC);
		if (fd >= 0) {
			unlink(path);
			return fd;
		}
		if (!err)
			err = error_code();
	}
	return err;
}

int file_open_scratch(void)
{
	int fd = file_open_temporary();
	int in_memory = fd < 0 ? memfd_create("lanetop", MFD_CLOEXEC) : -1;
	return in_memory < 0 ? fd : in_memory;
}

void file_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void file_close_from(int lowest_fd)
{
	if (syscall(SYS_close_range, lowest_fd, ~0U, 0) != 0)
		for (int fd = lowest_fd; fd < MIN(getdtablesize(), 1 << 20); fd++)
			close(fd);
}

/* A sanitizer's prctl takes a lock, which another thread may have held during the fork. */
void child_set_name(const char *name)
{
	syscall(SYS_prctl, PR_SET_NAME, name);
}

void stream_close(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

void folder_close(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

int wakeup_open(void)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return fd < 0 ? error_code() : fd;
}

void wakeup_signal(int fd)
{
	int saved = errno;
	eventfd_write(fd, 1);
	errno = saved;
}

void wakeup_clear(int fd)
{
	eventfd_read(fd, &(eventfd_t){ 0 });
}

void thread_ask_short_slice(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attr = { sizeof(attr), SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
		   .runtime_ns = 100 * US };
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
	static const int faults[] = { FAULT_SIGNALS };
	sigset_t blocked;
	sigset_t before;
	sigfillset(&blocked);
	for (size_t i = 0; i < COUNT_OF(faults); i++)
		sigdelset(&blocked, faults[i]);

	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	int err = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!err)
		pthread_setname_np(*thread, name);
	return -err;
}

bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns)
{
	struct timespec deadline = { deadline_ns / SECOND, deadline_ns % SECOND };
	return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) == 0;
}

/*
 * Whether the file is in one of the kernel's virtual file systems. Reading such a file can block,
 * or can consume data that another program is waiting for.
 */
static bool is_kernel_file(int fd)
{
	struct statfs system;
	return fstatfs(fd, &system) == 0 &&
	       (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
		system.f_type == DEBUGFS_MAGIC || system.f_type == TRACEFS_MAGIC);
}

bool file_is_hollow(const struct stat *file)
{
	return file->st_size > (off_t)(1024 * MIB) && file->st_size / 64 > file->st_blocks * 512;
}

int file_open_regular(const char *path, struct stat *file)
{
	SCOPED(file_close) int handle = open(path, O_PATH | O_CLOEXEC);
	if (handle < 0)
		return error_code();
	if (fstat(handle, file) != 0 || !S_ISREG(file->st_mode) || file_is_hollow(file) ||
	    is_kernel_file(handle))
		return -ENOEXEC;
	int fd = open(FORMAT_PATH("/proc/self/fd/%d", handle), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? error_code() : fd;
}

bool file_is_same(const char *a, const char *b)
{
	struct stat files[2];
	return strcmp(a, b) == 0 ||
	       (stat(a, &files[0]) == 0 && stat(b, &files[1]) == 0 &&
		files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino);
}

bool system_is_android(void)
{
	return access("/system/bin/getprop", F_OK) == 0;
}

bool system_is_harmony(void)
{
	return access("/system/bin/hitrace", F_OK) == 0;
}

bool system_is_phone(void)
{
	return system_is_android() || system_is_harmony();
}

const char *system_root_remedy(void)
{
	if (system_is_harmony())
		return "use `hdc smode` on a device that allows it";
	return system_is_android() ? "use `adb root`, or su, on a phone that allows it"
				   : "run lanetop with sudo";
}
