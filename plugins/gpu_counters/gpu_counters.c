/* The gpu_counters plugin asks each back end to look for its GPUs, and then polls them. */
#include "common/sysfs.h"
#include "drm.h"
#include "kgsl.h"
#include "mali.h"
#include "nvml.h"

static int32_t gpu_open(const struct lanetop_host *host, void **state)
{
	struct pollers *pollers;
	sysfs_prepare(host);
	int err = pollers_open(host, sizeof(struct batches), &pollers);
	if (err)
		return err;
	const char *sysfs = host->option_text(host, "sysfs");
	drm_add(pollers, sysfs);
	nvml_add(pollers);
	kgsl_add(pollers, host, pollers_own_state(pollers));
	mali_add(pollers, sysfs);
	if (!pollers_count(pollers))
		host->note(host, LANETOP_ROLE_COUNTERS,
			   "No GPU with a known driver was found, so there are no GPU counters.");
	*state = pollers;
	return 0;
}

static const struct lanetop_option options[] = {
	INTEGER_OPTION("poll", "10", 1, 1000,
		       "Milliseconds between readings; slow sources are read less often"),
	POLLER_OPTIONS,
	TEXT_OPTION("dev", "/dev", "The folder that contains the device files"),
	{ 0 },
};

DEFINE_PLUGIN("gpu_counters",
	      "GPU use, clocks, memory, power and heat: DRM, NVIDIA, Adreno and Mali",
	      .options = options, .open = gpu_open, .collect = pollers_collect,
	      .close = pollers_close, .control = pollers_control);
