/* Arm's own driver, through the files that each vendor adds to it. */
#include "gpu.h"

#define GOVERNOR_PERIOD_NS (50 * MS)
#define DEV "class/misc/mali0/device/"

/* Pixel and Exynos; Exynos; MediaTek; Kirin; Rockchip. */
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

static void read_mali(struct poller *poller, void *state)
{
	const struct mali *mali = state;
	double percent = device_read_busy(poller, mali->busy_path);
	/* Kirin weights it by frequency, so it can pass 100. */
	device_put_busy(poller, &mali->device,
			percent > 100 && percent < 400 && strstr(mali->busy_path, "scene_aware")
				? 100
				: percent);
}

static void read_sensors(struct poller *poller, void *state)
{
	const struct device *device = state;
	char text[64];
	device_read_files(poller, device, sensor_files, false);
	sysfs_text(poller, text, sizeof(text), "%s/kernel/ged/hal/current_freqency",
		   device->folder); /* spelt so */
	device_put(poller, device, "clock", "Hz", 1e3 * text_number(text_word(text, 1)));
}

/* `path` holds PATH_MAX. Qualcomm uses some of the same names, with other units. */
static bool find_busy_file(const char *sysfs, char *path)
{
	snprintf(path, PATH_MAX, "%s/class/kgsl/kgsl-3d0", sysfs);
	if (access(path, F_OK) == 0)
		return false;
	bool is_found = false;
	for (size_t i = 0; i < COUNT_OF(busy_files) && !is_found; i++) {
		glob_t found;
		sysfs_find(&found, sysfs, busy_files[i]);
		is_found = found.gl_pathc > 0;
		if (is_found)
			snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
		globfree(&found);
	}
	return is_found;
}

void mali_add(struct pollers *pollers, const char *sysfs)
{
	static const struct poll_source busy = { "Mali's utilisation", GOVERNOR_PERIOD_NS,
						 .read = read_mali };
	static const struct poll_source slow = { "Mali's sensors", SENSOR_PERIOD_NS,
						 .read = read_sensors };
	struct mali mali = { 0 };
	if (!find_busy_file(sysfs, mali.busy_path))
		return;
	device_name(&mali.device, "mali", "", sysfs);
	struct mali *fast = pollers_add(pollers, &busy, sizeof(mali));
	struct device *sensors = pollers_add(pollers, &slow, sizeof(mali.device));
	if (fast)
		*fast = mali;
	if (sensors)
		*sensors = mali.device;
}
