/* The system plugin polls the machine around the target, and the target's use of resources. */

#include "common/sysfs.h"
#include "machine.h"
#include "processes.h"
#include "sensors.h"

static int32_t system_open(const struct lanetop_host *host, void **state)
{
	struct pollers *pollers;
	sysfs_prepare(host);
	int err = pollers_open(host, 0, &pollers);
	if (err)
		return err;
	if (!pollers_add(pollers, &machine_source, NULL, 0) ||
	    !pollers_add(pollers, &processes_source, NULL, 0) ||
	    !pollers_add(pollers, &sensors_source, NULL, 0)) {
		pollers_close(pollers);
		return -ENOMEM;
	}
	*state = pollers;
	return 0;
}

static const struct lanetop_option options[] = {
	INTEGER_OPTION("poll", "250", 1, 1000,
		       "Milliseconds between readings; sensors are read once a second"),
	POLLER_OPTIONS,
	{ 0 },
};

DEFINE_PLUGIN("system",
	      "CPUs, memory, disks, network, heat, power, and the target's resources and limits",
	      .options = options, .open = system_open, .collect = pollers_collect,
	      .close = pollers_close, .control = pollers_control);
