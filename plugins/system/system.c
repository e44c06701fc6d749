/* Polls the machine round the target: CPUs, memory, disks, network, sensors, and its limits. */
#include "system.h"

#include <errno.h>

struct figures {
	struct machine machine;
	struct cgroups cgroups;
};

static void read_figures(struct poller *poller, void *state)
{
	struct figures *figures = state;
	machine_read(poller, &figures->machine);
	frequencies_read(poller);
	cgroups_read(poller, &figures->cgroups);
}

static int32_t system_open(const struct lanetop_host *host, void **state)
{
	static const struct poll_source figures = { "procfs or a CPU's frequency", 0,
						    .read = read_figures };
	static const struct poll_source processes = { "a process's files", 0, processes_read,
						      .is_budgeted = true };
	/* A battery's or a chip's sensor is slow to answer, and changes slowly. */
	static const struct poll_source sensors = { "a temperature or power sensor", SECOND,
						    .read = sensors_read };
	int err = sysfs_check_roots(host);
	struct pollers *pollers =
		err ? NULL : pollers_new(host, host->option_number(host, "poll") * MS, 0);
	if (!pollers)
		return err ? err : -ENOMEM;
	if (!pollers_add(pollers, &figures, sizeof(struct figures)) ||
	    !pollers_add(pollers, &processes, 0) ||
	    !pollers_add(pollers, &sensors, sizeof(struct sensors))) {
		pollers_close(pollers);
		return -ENOMEM;
	}
	*state = pollers;
	return 0;
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "poll", "250",
	  "Milliseconds between readings; sensors are read once a second", 1, 1000, NULL },
	ROOT_OPTIONS,
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "system",
	.description =
		"CPUs, memory, disks, network, heat, power, and the target's resources and limits",
	.options = options,
	.open = system_open,
	.collect = pollers_collect,
	.close = pollers_close,
	.control = pollers_control,
};
