#include "stolen_time.h"

#include <lanetop/counts.h>

#include "base/system.h"

/* Less than this may be only the steps of the kernel's totals. */
#define LEAST_NS (30 * MS)
#define LEAST_PERCENT 2

static struct machine_time read_now(void)
{
	SCOPED(file_close) int fd = open("/proc/stat", O_RDONLY | O_CLOEXEC);
	return procfs_reread_machine_time(fd);
}

static void note_if_large(struct stolen_time *stolen, const struct lanetop_host *host)
{
	struct machine_time now = read_now();
	int64_t stolen_ns = now.stolen_ns - stolen->at_start.stolen_ns;
	int64_t wanted_ns = stolen_ns + MAX(now.busy_ns - stolen->at_start.busy_ns, 0);
	if (stolen_ns < LEAST_NS || 100 * stolen_ns < LEAST_PERCENT * wanted_ns)
		return;
	host_note(host, LANETOP_ROLE_COUNT,
		  "The hypervisor took %.0f%% of the time in which this machine's CPUs had work. "
		  "The clock events include what it took from the program, and the CPU time in "
		  "`lanetop --headless` does not.",
		  100 * (double)stolen_ns / (double)wanted_ns);
	stolen->needs_note = false;
}

void stolen_time_control(struct stolen_time *stolen, const struct lanetop_host *host,
			 uint32_t command)
{
	if (stolen->needs_note && command == LANETOP_CONTROL_RESUME)
		stolen->at_start = read_now();
	else if (stolen->needs_note && command == LANETOP_CONTROL_PAUSE)
		note_if_large(stolen, host);
}
