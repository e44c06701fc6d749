#include "perf/overhead/unit_costs.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/system.h"
#include "base/vec.h"
#include "perf/events/attributes.h"

#define USUAL_RECORD_NS 300
#define USUAL_INTERRUPT_NS 7000
#define RENAMES 16
#define ROUNDS 7
#define CLOCK_PERIOD_NS (100 * US)
#define INTERRUPTS 11
/* A longer pause between two readings of the clock is taken to be an interrupt. */
#define SHORTEST_INTERRUPT_NS 600

static int by_value(const void *left, const void *right)
{
	return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

static double median(int64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), by_value);
	size_t middle = count / 2;
	return (double)values[middle];
}

/* Each call gives a record if an event asks for the names of tasks. The name stays the same. */
static int64_t time_renames(void)
{
	char name[16];
	prctl(PR_GET_NAME, name);
	int64_t start_ns = clock_now_ns();
	for (int i = 0; i < RENAMES; i++)
		prctl(PR_SET_NAME, name);
	return clock_now_ns() - start_ns;
}

static double measure_record(void)
{
	struct perf_event_attr attr = attr_dummy();
	attr.comm = 1;
	SCOPED(file_close) int fd = attr_open(&attr, 0, -1);
	/* The kernel overwrites the oldest records of a ring that cannot be written. */
	size_t size_bytes = 2 * (size_t)getpagesize();
	void *ring = fd < 0 ? MAP_FAILED : mmap(NULL, size_bytes, PROT_READ, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return USUAL_RECORD_NS;
	int64_t added_ns[ROUNDS];
	for (size_t i = 0; i < ROUNDS; i++) {
		int64_t without_ns = time_renames();
		event_fd_enable(fd, true);
		added_ns[i] = time_renames() - without_ns;
		event_fd_enable(fd, false);
	}
	munmap(ring, size_bytes);
	double cost_ns = median(added_ns, ROUNDS) / RENAMES;
	return cost_ns > 0 ? cost_ns : USUAL_RECORD_NS;
}

static double measure_interrupt(void)
{
	struct perf_event_attr attr = attr_dummy();
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_period = CLOCK_PERIOD_NS;
	attr.disabled = 0;
	SCOPED(file_close) int fd = attr_open(&attr, 0, -1);
	int64_t pauses_ns[INTERRUPTS];
	size_t count = 0;
	int64_t last_ns = clock_now_ns();
	for (int64_t end_ns = last_ns + CLOCK_PERIOD_NS * 2 * INTERRUPTS;
	     fd >= 0 && count < INTERRUPTS && last_ns < end_ns;) {
		int64_t now_ns = clock_now_ns();
		if (now_ns - last_ns > SHORTEST_INTERRUPT_NS)
			pauses_ns[count++] = now_ns - last_ns;
		last_ns = now_ns;
	}
	return count == INTERRUPTS ? median(pauses_ns, count) : USUAL_INTERRUPT_NS;
}

struct unit_costs unit_costs_measure(void)
{
	return (struct unit_costs){ measure_record(), measure_interrupt() };
}
