/* Relates the clocks of a running process to lanetop's. */
#include "binary/jitdump/clock.h"

#include "base/procfs.h"
#include "base/system.h"

/* The file's first line has the form "monotonic SECONDS NANOSECONDS". */
struct jit_clock jit_clock_of_process(int32_t pid)
{
	SCOPED(buffer_free) struct buffer text = { 0 };
	procfs_read(pid, "timens_offsets", &text);
	char *at = strchrnul(buffer_text(&text), ' ');
	uint64_t offset_ns = (uint64_t)strtoll(at, &at, 10) * SECOND;
	return (struct jit_clock){ offset_ns + strtoull(at, NULL, 10), 0, 1 };
}

static uint64_t read_counter(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	uint64_t ticks;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#endif
}

struct jit_clock jit_clock_of_counter(const struct jit_clock *earlier)
{
	struct jit_clock now = { 0 };
	/* If this thread is preempted between the two readings, they are not of one moment. */
	for (int tries = 0; tries < 5 && clock_now_ns() - now.time_ns > 10 * US; tries++) {
		now.time_ns = clock_now_ns();
		now.stamp = read_counter();
	}
	if (earlier && now.stamp > earlier->stamp)
		now.ns_per_tick = (double)(now.time_ns - earlier->time_ns) /
				  (double)(now.stamp - earlier->stamp);
	return now;
}
