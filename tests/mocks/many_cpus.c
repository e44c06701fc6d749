/*
 * Mocks CPUs that the machine lacks, for LD_PRELOAD. Their events use descriptors and memory as
 * real ones do, but never fire.
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list arguments;
	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	const char *real_cpus = getenv("REAL_CPUS");
	if (number != SYS_perf_event_open || !real_cpus ||
	    (int)words[2] < strtol(real_cpus, NULL, 10))
		return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);

	struct perf_event_attr attr = *(struct perf_event_attr *)words[0];
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.context_switch = 0;
	return real(number, &attr, words[1], 0L, words[3], words[4]);
}
