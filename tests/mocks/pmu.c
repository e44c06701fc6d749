/*
 * Mocks hardware counters, for LD_PRELOAD. Each counter is really the kernel's task clock, so
 * inheritance and times work as they do for a real one. The variable PMU has a line "TYPE CONFIG
 * CPU RATE SHARE" for each event. The event counts RATE in each nanosecond, and has a hardware
 * counter for SHARE of the time. CPU -1 means any CPU. Precise events behave as with AMD's IBS:
 * they have at most two p, and exclude nothing.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_FDS 4096
#define INTEL_TOP_DOWN(config) (((config)&0xf0ff) == 0x8000)

static struct disguise {
	double rate, share;
	int is_on;
} disguises[MOST_FDS];

static int find(const struct perf_event_attr *attr, int cpu, struct disguise *found)
{
	for (char *at = getenv("PMU"); at && *at;) {
		unsigned long type = strtoul(at, &at, 0);
		unsigned long long config = strtoull(at, &at, 0);
		long its_cpu = strtol(at, &at, 0);
		found->rate = strtod(at, &at);
		found->share = strtod(at, &at);
		if (type == attr->type && config == attr->config && (its_cpu < 0 || its_cpu == cpu))
			return found->is_on = 1;
	}
	return 0;
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list arguments;
	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	struct perf_event_attr *theirs = (struct perf_event_attr *)words[0];
	if (number != SYS_perf_event_open || theirs->type == PERF_TYPE_SOFTWARE ||
	    theirs->type == PERF_TYPE_TRACEPOINT)
		return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);

	struct perf_event_attr attr = *theirs;
	struct disguise disguise = { 0 };
	int excludes = attr.exclude_user || attr.exclude_kernel || attr.exclude_hv ||
		       attr.exclude_guest || attr.exclude_host;
	errno = !find(&attr, (int)words[2], &disguise)             ? ENOENT
		: attr.precise_ip > 2                              ? EOPNOTSUPP
		: attr.precise_ip && excludes                      ? EINVAL
		: INTEL_TOP_DOWN(attr.config) && (int)words[3] < 0 ? EINVAL
								   : 0;
	if (errno)
		return -1;
	attr.precise_ip = 0;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_TASK_CLOCK;
	if (!attr.freq && attr.sample_period)
		attr.sample_period = (uint64_t)((double)attr.sample_period / disguise.rate);
	long fd = real(number, &attr, words[1], words[2], words[3], words[4]);
	if (fd >= 0 && fd < MOST_FDS && !attr.sample_period)
		disguises[fd] = disguise;
	return fd;
}

ssize_t read(int fd, void *data, size_t size_bytes)
{
	ssize_t got =
		((ssize_t(*)(int, void *, size_t))dlsym(RTLD_NEXT, "read"))(fd, data, size_bytes);
	uint64_t *values = data;
	if (got == 3 * sizeof(*values) && fd < MOST_FDS && disguises[fd].is_on) {
		values[2] = (uint64_t)((double)values[2] * disguises[fd].share);
		values[0] = (uint64_t)((double)values[2] * disguises[fd].rate);
	}
	return got;
}

int close(int fd)
{
	if (fd >= 0 && fd < MOST_FDS)
		disguises[fd].is_on = 0;
	return ((int (*)(int))dlsym(RTLD_NEXT, "close"))(fd);
}
