/* Polls every GPU that a back end finds. */
#include <errno.h>

#include "kgsl_batches.h"

static int32_t gpu_open(const struct lanetop_host *host, void **state)
{
	int err = sysfs_check_roots(host);
	struct probes *probes = err ? NULL
				    : probes_new(host, host->option_number(host, "poll") * MS,
						 sizeof(struct batches));
	if (!probes)
		return err ? err : -ENOMEM;
	const char *sysfs = host->option_text(host, "sysfs");
	drm_add(probes, sysfs);
	nvml_add(probes);
	kgsl_add(probes, host, probes_own_state(probes));
	mali_add(probes, sysfs);
	if (!probes_count(probes))
		host->note(host, LANETOP_ROLE_COUNTERS,
			   "No GPU with a known driver was found, so there are no GPU counters.");
	*state = probes;
	return 0;
}

static const struct lanetop_option options[] = {
	{ sizeof(options[0]), LANETOP_OPTION_INTEGER, "poll", "10",
	  "Milliseconds between readings; a slower source keeps its own pace", 1, 1000, NULL },
	ROOT_OPTIONS,
	{ sizeof(options[0]), LANETOP_OPTION_TEXT, "dev", "/dev", "Where the device files are", 0,
	  0, NULL },
	{ 0 },
};

const struct lanetop_plugin lanetop_plugin_v1 = {
	.size = sizeof(lanetop_plugin_v1),
	.abi_level = LANETOP_ABI_LEVEL,
	.name = "gpu_counters",
	.description = "GPU use, clocks, memory, power and heat: DRM, NVIDIA, Adreno and Mali",
	.options = options,
	.open = gpu_open,
	.collect = probes_collect,
	.close = probes_close,
	.control = probes_control,
};
