/*
 * Thin wrappers for clocks, small files, descriptors and threads. A function that returns int
 * returns a negative errno if it fails. [any thread]
 */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/error.h"

/* Returns the time on the monotonic clock, which all records use. */
int64_t clock_now_ns(void);
/* Returns the CPU time that all of lanetop's threads have used. */
int64_t clock_own_cpu_ns(void);
/*
 * Returns the CPU time of the calling thread. Use this clock to limit the cost of polling, because
 * on a busy machine the wall clock would make every poll look expensive.
 */
int64_t clock_thread_cpu_ns(void);
/* Returns the CPU time of any process, with that of its ended threads, or 0 if it is gone. */
int64_t clock_process_cpu_ns(int32_t pid);
/* Returns a timeout for poll(): the milliseconds to a deadline, rounded up, or -1 for INT64_MAX. */
int clock_timeout_ms(int64_t deadline_ns);

/*
 * Appends a file's bytes. The path is relative to `folder_fd`, which may be AT_FDCWD. Returns
 * -EFBIG if the buffer grows past limit_bytes.
 */
int file_read(int folder_fd, const char *path, size_t limit_bytes, struct buffer *out);
int file_read_rest(int fd, size_t limit_bytes, struct buffer *out);
/* Returns the integer at the start of a file in /proc or /sys, or `fallback` if there is none. */
int64_t file_read_integer(const char *path, int64_t fallback);
/*
 * Opens a file whose path someone else chose. Returns -ENOEXEC for anything that is unsafe to read:
 * a pipe, a device, a file of the kernel, or a huge sparse file.
 */
int file_open_regular(const char *path, struct stat *file);
/*
 * Whether a file is huge and consists mostly of holes. Such a file costs nothing to create, but can
 * take hours to read.
 */
bool file_is_hollow(const struct stat *file);
bool file_is_same(const char *a, const char *b);
int file_write_all(int fd, const void *data, size_t size_bytes);
/* Returns the descriptor of a new file that has no name. The file is on disk where possible. */
int file_open_temporary(void);
/* Works like file_open_temporary, but uses memory if no folder can be written. */
int file_open_scratch(void);
/* Closes *fd if it is open, and sets it to -1. */
void file_close(int *fd);
/* Closes every descriptor from this number on. A child process may call it after a fork. */
void file_close_from(int lowest_fd);
/* Names the calling process. This is safe after a fork. */
void child_set_name(const char *name);
/* These close a FILE or a DIR unless the pointer is NULL. All three are meant for SCOPED. */
void stream_close(FILE **stream);
void folder_close(DIR **folder);

/* Opens an eventfd, which stays readable from wakeup_signal until wakeup_clear. */
int wakeup_open(void);
/* Wakes a thread that is polling this eventfd. Safe in a signal handler. */
void wakeup_signal(int fd);
void wakeup_clear(int fd);

bool system_is_android(void);
bool system_is_harmony(void);
bool system_is_phone(void); /* either of the two */
/*
 * Returns advice on how to become root on this machine. The advice is worded to follow a semicolon
 * or the word "or".
 */
const char *system_root_remedy(void);

#define FAULT_SIGNALS SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP

/* Starts a thread that blocks all signals except the ones that its own faults cause. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
/* Since Linux 6.12 any thread may ask for a short time slice, and such a thread is run first. */
void thread_ask_short_slice(void);
/*
 * Waits on a condition variable, but no longer than until a time on the monotonic clock. Returns
 * false if that time has come.
 */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns);
