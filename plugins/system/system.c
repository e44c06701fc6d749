/* The frequency of each CPU, where the kernel has a driver for it. */
#include <lanetop/plugin.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clocks.h"
#include "common/proc.h"

struct cpu {
	int fd;
	uint32_t track;
};

struct system {
	const struct lanetop_host *host;
	size_t count;
	struct cpu cpus[];
};

static void add_cpu(struct system *system, uint32_t cpu)
{
	const struct lanetop_host *host = system->host;
	char text[PATH_MAX];
	snprintf(text, sizeof(text), "%s/devices/system/cpu/cpu%u/cpufreq/scaling_cur_freq",
		 host->option_text(host, "sysfs"), cpu);
	int fd = open(text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return;
	struct lanetop_track track = { .size = sizeof(track),
				       .kind = LANETOP_TRACK_GROUP,
				       .name = "CPU frequency" };
	snprintf(text, sizeof(text), "cpu%u frequency", cpu);
	track = (struct lanetop_track){ .size = sizeof(track),
					.kind = LANETOP_TRACK_LEVEL,
					.name = text,
					.role = LANETOP_ROLE_FREQUENCY,
					.unit = "Hz",
					.parent = host->track(host, &track),
					.flags = LANETOP_HAS_CPU,
					.cpu = cpu };
	system->cpus[system->count++] = (struct cpu){ fd, host->track(host, &track) };
}

static int32_t system_open(const struct lanetop_host *host, void **state)
{
	if (access(host->option_text(host, "sysfs"), F_OK) != 0 && errno == ENOENT) {
		host->explain(host,
			      "the folder that is given as sysfs does not exist; check its path");
		return -ENOENT;
	}
	size_t cpus = (size_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	struct system *system = calloc(1, sizeof(*system) + cpus * sizeof(struct cpu));
	if (!system)
		return -ENOMEM;
	system->host = host;
	for (uint32_t cpu = 0; cpu < cpus; cpu++)
		add_cpu(system, cpu);
	host->set_period(host, system->count ? host->option_number(host, "poll") * MS : 0);
	*state = system;
	return 0;
}

/* A CPU that is offline has no figure. */
static int32_t system_collect(void *state, int64_t now_ns)
{
	const struct system *system = state;
	for (size_t i = 0; i < system->count; i++) {
		char text[32];
		reread_text(system->cpus[i].fd, text, sizeof(text));
		long long khz = strtoll(text, NULL, 10);
		struct lanetop_record record = { sizeof(record), LANETOP_RECORD_COUNTER, now_ns,
						 khz > 0 ? (double)khz * 1000 : NAN,
						 .track = system->cpus[i].track };
		system->host->emit(system->host, &record, 1);
	}
	return 0;
}

static void system_close(void *state)
{
	struct system *system = state;
	while (system->count)
		close(system->cpus[--system->count].fd);
	free(system);
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "poll", "250",
	  "Milliseconds between readings", 1, 1000, NULL },
	{ sizeof(options[0]), LANETOP_OPTION_TEXT, "sysfs", "/sys", "Where the kernel's sysfs is",
	  0, 0, NULL },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "system",
	.description = "The frequency of each CPU",
	.options = options,
	.open = system_open,
	.collect = system_collect,
	.close = system_close,
};
