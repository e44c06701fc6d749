/* Thin wrappers round the clock, small files, descriptors and threads. [any thread] */
#ifndef BASE_SYSTEM_H
#define BASE_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/buffer.h"

int64_t clock_now_ns(void);
/* The CPU time of all our threads. */
int64_t clock_own_cpu_ns(void);
int64_t clock_thread_cpu_ns(void);
/* For poll(): the milliseconds to a deadline, rounded up; -1 for INT64_MAX. */
int clock_timeout_ms(int64_t deadline_ns);

/* Appends a file's bytes, relative to a folder or AT_FDCWD. -EFBIG past limit_bytes. */
int file_read(int folder_fd, const char *path, size_t limit_bytes, struct buffer *out);
int file_read_rest(int fd, size_t limit_bytes, struct buffer *out);
/* The integer that a /proc or /sys file starts with, or `fallback`. */
int64_t file_read_integer(const char *path, int64_t fallback);
/* For a path that someone else chose. -ENOEXEC for a pipe, a device, or any other trap. */
int file_open_regular(const char *path, struct stat *file);
/* Terabytes of holes cost their maker nothing, and a reader hours. */
bool file_is_hollow(const struct stat *file);
bool file_is_same(const char *a, const char *b);
int file_write_all(int fd, const void *data, size_t size_bytes);
/* A descriptor of a new file that has no name, on disk where possible. */
int file_open_temporary(void);
/* The same, but in memory where no folder can be written. */
int file_open_scratch(void);
/* Closes *fd if it is open, and sets it to -1. */
void file_close(int *fd);

/* Opens an eventfd, which stays readable from wakeup_signal until wakeup_clear. */
int wakeup_open(void);
/* Wakes a thread that is polling this eventfd. Safe in a signal handler. */
void wakeup_signal(int fd);
void wakeup_clear(int fd);

bool system_is_android(void);
/* How a user of this machine becomes root, worded to follow a semicolon or "or". */
const char *system_root_remedy(void);

#define FAULT_SIGNALS SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP

/* Starts a thread that takes no signals except its own faults. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
