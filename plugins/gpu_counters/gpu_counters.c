/* The gpu_counters plugin asks each back end to look for its GPUs, and then polls them. */
#include "common/sysfs.h"
#include "drm.h"
#include "kgsl.h"
#include "mali.h"
#include "nvml.h"

#define SEARCH_PERIOD_NS (2 * SECOND)

struct gpus {
	const struct lanetop_host *host;
	int64_t searched_ns;
	struct batches batches;
};

/* A GPU can be plugged in, or its driver loaded, during a run. */
static void search(struct pollers *pollers)
{
	struct gpus *gpus = pollers_own_state(pollers);
	const struct lanetop_host *host = gpus->host;
	gpus->searched_ns = host->now(host);
	drm_add(pollers, host->option_text(host, "sysfs"));
	kgsl_add(pollers, host, &gpus->batches);
	mali_add(pollers, host->option_text(host, "sysfs"));
}

static int32_t gpu_open(const struct lanetop_host *host, void **state)
{
	struct pollers *pollers;
	sysfs_prepare(host);
	int err = pollers_open(host, sizeof(struct gpus), &pollers);
	if (err)
		return err;
	((struct gpus *)pollers_own_state(pollers))->host = host;
	host->set_period(host, SEARCH_PERIOD_NS / 2);
	search(pollers);
	nvml_add(pollers);
	if (!pollers_count(pollers))
		host->note(host, LANETOP_ROLE_COUNTERS,
			   "No GPU with a known driver was found at the start, so there are no GPU "
			   "counters until one appears.");
	*state = pollers;
	return 0;
}

static int32_t gpu_collect(void *pollers, int64_t now_ns)
{
	if (now_ns - ((struct gpus *)pollers_own_state(pollers))->searched_ns >= SEARCH_PERIOD_NS)
		search(pollers);
	nvml_add_boards(pollers);
	return pollers_collect(pollers, now_ns);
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
	      .options = options, .open = gpu_open, .collect = gpu_collect, .close = pollers_close,
	      .control = pollers_control);
