/* Parses lists of CPUs, and reads the kernel's lists from sysfs. */
#include "base/cpus.h"

#include "base/system.h"
#include "base/units.h"

static bool add_range(void *user, int64_t first, int64_t last)
{
	if (first < 0 || last >= CPU_SETSIZE)
		return false;
	for (int64_t cpu = first; cpu <= last; cpu++)
		CPU_SET((size_t)cpu, (cpu_set_t *)user);
	return true;
}

bool cpus_parse(const char *text, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	return parse_ranges(text, add_range, cpus);
}

static void read_list(const char *path, cpu_set_t *cpus)
{
	SCOPED(buffer_free) struct buffer list = { 0 };
	file_read(AT_FDCWD, path, 4096, &list);
	if (!cpus_parse(buffer_text(&list), cpus))
		add_range(cpus, 0, CLAMP(sysconf(_SC_NPROCESSORS_ONLN), 1, CPU_SETSIZE) - 1);
}

void cpus_online(cpu_set_t *cpus)
{
	read_list("/sys/devices/system/cpu/online", cpus);
}

void cpus_present(cpu_set_t *cpus)
{
	read_list("/sys/devices/system/cpu/present", cpus);
}
