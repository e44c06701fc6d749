/* Reads the files that each chip vendor adds to Arm's driver. */
#include "mali.h"

#include <unistd.h>

#include "device.h"

#define GOVERNOR_PERIOD_NS (50 * MS)
#define DEV "class/misc/mali0/device/"

/* In this order, the files are those of Pixel and Exynos, Exynos, MediaTek, Kirin and Rockchip. */
static const char *const busy_files[] = {
	(DEV "utilization"),
	"kernel/gpu/gpu_busy",
	"kernel/ged/hal/gpu_utilization",
	"class/devfreq/gpufreq/gpu_scene_aware/utilisation",
	"class/devfreq/*.gpu*/load",
};

static const struct number_file sensor_files[] = {
	{ DEV "cur_freq", "clock", "Hz", 1e3, false },
	{ DEV "clock", "clock", "Hz", 1e3, false },
	{ "kernel/gpu/gpu_clock", "clock", "Hz", 1e3, false },
	{ "class/devfreq/gpufreq/cur_freq", "clock", "Hz", 1, false },
	{ "class/devfreq/*.gpu*/cur_freq", "clock", "Hz", 1, false },
	{ "kernel/gpu/gpu_tmu", "temperature", "C", 1, false },
	{ 0 },
};

struct mali {
	struct device device;
	char busy_path[PATH_MAX];
};

static void read_mali(struct round *round, void *state)
{
	const struct mali *mali = state;
	double percent = device_read_busy(round, mali->busy_path);
	/* Kirin weights the utilisation by the frequency, so its value can exceed 100. */
	bool is_weighted = percent > 100 && percent < 400 && strstr(mali->busy_path, "scene_aware");
	device_put_busy(round, &mali->device, is_weighted ? 100 : percent);
}

static void read_sensors(struct round *round, void *state)
{
	const struct device *device = state;
	char text[64];
	device_read_files(round, device, sensor_files, false);
	/* The driver misspells this name. */
	sysfs_text(round, text, sizeof(text), "%s/kernel/ged/hal/current_freqency", device->folder);
	device_put(round, device, "clock", "Hz", 1e3 * text_field(text, 1));
}

/*
 * An Adreno's driver uses some of the same file names with other units, so it is ruled out first.
 */
static bool find_busy_file(const char *sysfs, char path[PATH_MAX])
{
	if (sysfs_access(FORMAT_PATH("%s/class/kgsl/kgsl-3d0", sysfs), F_OK) == 0)
		return false;
	for (size_t i = 0; i < COUNT_OF(busy_files); i++)
		if (sysfs_find_first(path, sysfs, busy_files[i]))
			return true;
	return false;
}

void mali_add(struct pollers *pollers, const char *sysfs)
{
	static const struct poll_source busy = { "Mali's utilisation", read_mali,
						 sizeof(struct mali),
						 .period_ns = GOVERNOR_PERIOD_NS };
	static const struct poll_source sensors = { "Mali's sensors", read_sensors,
						    sizeof(struct device),
						    .period_ns = SENSOR_PERIOD_NS };
	struct mali mali = { 0 };
	if (!find_busy_file(sysfs, mali.busy_path) || !pollers_is_new(pollers, "mali"))
		return;
	device_name(&mali.device, "mali", "", sysfs);
	pollers_add(pollers, &busy, &mali, sizeof(mali));
	pollers_add(pollers, &sensors, &mali.device, sizeof(mali.device));
}
