/* Polls every GPU that a back end finds. */
#include <errno.h>

#include "kgsl_batches.h"

static int32_t gpu_open(const struct lanetop_host *host, void **state)
{
	int err = sysfs_check_roots(host);
	struct pollers *pollers = err ? NULL
				      : pollers_new(host, host->option_number(host, "poll") * MS,
						    sizeof(struct batches));
	if (!pollers)
		return err ? err : -ENOMEM;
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
	.collect = pollers_collect,
	.close = pollers_close,
	.control = pollers_control,
};
