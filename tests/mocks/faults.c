/*
 * Makes calls fail, through LD_PRELOAD. The variable FAULT is "KIND FIRST COUNT": COUNT calls of
 * that kind fail, starting with call number FIRST. At the exit, the number of calls is written to
 * the file "calls". Child processes are not affected.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))real(#name, &next))

static char kind[16];
static long first, count;
static atomic_long calls;
static pid_t pid;

static void *real(const char *name, void *_Atomic *kept)
{
	if (!*kept)
		*kept = dlsym(RTLD_NEXT, name);
	return *kept;
}

__attribute__((constructor)) static void begin(void)
{
	char *at = getenv("FAULT");
	if (!at)
		return;
	size_t length = strcspn(at, " ");
	first = strtol(at + length, &(char *){ NULL }, 10);
	count = strtol(strrchr(at, ' '), NULL, 10);
	snprintf(kind, sizeof(kind), "%.*s", (int)length, at);
	unsetenv("LD_PRELOAD");
	pid = getpid();
}

__attribute__((destructor)) static void end(void)
{
	kind[0] = '\0';
	int fd = open("calls", O_WRONLY | O_CREAT | O_TRUNC, 0666);
	dprintf(fd, "%ld", (long)calls);
}

static bool fails(const char *name, int code)
{
	if (strcmp(kind, name) != 0 || getpid() != pid)
		return false;
	long call = calls++;
	if (call < first || call - first >= count)
		return false;
	errno = code;
	return true;
}

/* Writes to pipes and eventfds never fail here, so that the error can be reported. */
static bool is_a_file(int fd)
{
	struct stat file;
	return fd != STDERR_FILENO && fstat(fd, &file) == 0 && S_ISREG(file.st_mode);
}

void *malloc(size_t size_bytes)
{
	static void *_Atomic next;
	return fails("alloc", ENOMEM) ? NULL : REAL(malloc)(size_bytes);
}

void *calloc(size_t items, size_t size_bytes)
{
	static void *_Atomic next;
	return fails("alloc", ENOMEM) ? NULL : REAL(calloc)(items, size_bytes);
}

void *realloc(void *old, size_t size_bytes)
{
	static void *_Atomic next;
	return fails("alloc", ENOMEM) ? NULL : REAL(realloc)(old, size_bytes);
}

void *mmap(void *address, size_t size_bytes, int protection, int flags, int fd, off_t offset)
{
	static void *_Atomic next;
	return fails("mmap", ENOMEM)
		       ? MAP_FAILED
		       : REAL(mmap)(address, size_bytes, protection, flags, fd, offset);
}

ssize_t read(int fd, void *data, size_t size_bytes)
{
	static void *_Atomic next;
	return is_a_file(fd) && fails("read", EIO) ? -1 : REAL(read)(fd, data, size_bytes);
}

ssize_t pread(int fd, void *data, size_t size_bytes, off_t offset)
{
	static void *_Atomic next;
	return fails("read", EIO) ? -1 : REAL(pread)(fd, data, size_bytes, offset);
}

ssize_t write(int fd, const void *data, size_t size_bytes)
{
	static void *_Atomic next;
	return is_a_file(fd) && fails("write", EIO) ? -1 : REAL(write)(fd, data, size_bytes);
}

long syscall(long number, ...)
{
	static void *_Atomic next;
	long words[6];
	va_list arguments;
	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	return number == SYS_perf_event_open && fails("perf", ENOMEM)
		       ? -1
		       : REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4],
				       words[5]);
}
