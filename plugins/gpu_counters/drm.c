/* Finds the DRM cards, and reads what sysfs, hwmon and devfreq report about each card. */
#include "drm.h"

#include "drm_clients.h"

#define KNOWN_DRIVERS "amdgpu i915 xe msm panfrost panthor v3d"

static const struct number_file sensor_files[] = {
	{ "device/hwmon/hwmon*/freq1_input", "clock", "Hz", 1, true },
	{ "gt_act_freq_mhz", "clock", "Hz", 1e6, false },
	{ "device/tile0/gt0/freq0/act_freq", "clock", "Hz", 1e6, true },
	{ "device/devfreq/*/cur_freq", "clock", "Hz", 1, false },
	{ "device/hwmon/hwmon*/freq2_input", "memory clock", "Hz", 1, true },
	{ "device/mem_busy_percent", "memory busy", "%", 1, true },
	{ "device/mem_info_vram_used", "memory used", "bytes", 1, false },
	{ "device/mem_info_gtt_used", "system memory used", "bytes", 1, false },
	{ "device/hwmon/hwmon*/power1_average", "power", "W", 1e-6, true },
	{ "device/hwmon/hwmon*/power1_input", "power", "W", 1e-6, true },
	{ "device/hwmon/hwmon*/temp1_input", "temperature", "C", 1e-3, true },
	{ 0 },
};

struct sensors {
	struct card card;
	double joules;
	int64_t read_ns;
};

/*
 * Reads the clock from a list of levels, in which the current level looks like "1: 991Mhz *". This
 * is for kernels whose hwmon reports no clocks.
 */
static void read_clock_level(struct round *round, const struct device *device, const char *file,
			     const char *name)
{
	char text[1024];
	sysfs_text(round, text, sizeof(text), "%s/device/%s", device->folder, file);
	for (const char *line = text; line; line = text_next_line(line))
		if (*text_word(line, 2) == '*')
			device_put(round, device, name, "Hz", 1e6 * text_field(line, 1));
}

/*
 * Works out the power from an energy total. The xe driver reports the card's energy as channel 1
 * and the package's as channel 2, and some cards lack channel 1.
 */
static void read_energy(struct round *round, struct sensors *sensors, bool asleep)
{
	char path[PATH_MAX];
	bool exists = sysfs_find_first(path, sensors->card.device.folder,
				       "device/hwmon/hwmon*/energy[12]_input");
	double joules = exists && !asleep ? sysfs_number(round, "%s", path) / 1e6 : NAN;
	if (sensors->read_ns && joules >= sensors->joules)
		device_put(round, &sensors->card.device, "power", "W",
			   (joules - sensors->joules) * (double)SECOND /
				   (double)(round->time_ns - sensors->read_ns));
	sensors->joules = joules;
	sensors->read_ns = round->time_ns;
}

/* An Adreno card's device is the display controller. The GPU's clock is on a separate device. */
static void read_adreno_clock(struct round *round, struct device device)
{
	static const struct number_file files[] = {
		{ "bus/platform/drivers/adreno/*/devfreq/*/cur_freq", "clock", "Hz", 1, false },
		{ 0 }
	};
	text_copy(device.folder, sizeof(device.folder), round->sysfs);
	device_read_files(round, &device, files, false);
}

static void read_sensors(struct round *round, void *state)
{
	struct sensors *sensors = state;
	const struct device *device = &sensors->card.device;
	bool asleep = card_is_asleep(&sensors->card);
	device_is_there(round, device);
	device_read_files(round, device, sensor_files, asleep);
	if (strcmp(sensors->card.driver, "msm") == 0)
		read_adreno_clock(round, *device);
	read_energy(round, sensors, asleep);
	if (!asleep) {
		read_clock_level(round, device, "pp_dpm_sclk", "clock");
		read_clock_level(round, device, "pp_dpm_mclk", "memory clock");
	}
	if (sysfs_number(NULL, "%s/device/profiling", device->folder) == 0)
		round_note(round,
			   "The driver of %s counts no time until `echo %d >%s/device/profiling`.",
			   device->group, strcmp(sensors->card.driver, "panthor") == 0 ? 3 : 1,
			   device->folder);
}

static void read_busy(struct round *round, void *state)
{
	const struct card *card = state;
	const char *path = FORMAT_PATH("%s/device/gpu_busy_percent", card->device.folder);
	device_put_busy(round, &card->device,
			card_is_asleep(card) ? 0 : device_read_busy(round, path));
}

static void take_value(const char *uevent, const char *key, char *value, size_t value_bytes)
{
	const char *at = strstr(uevent, key);
	text_copy_until(value, value_bytes, at ? at + strlen(key) : "", "\n");
}

/* Fills in the card from its folder. Returns false if the card's driver is not a known one. */
static bool describe(struct card *card, const char *folder)
{
	char text[1024];
	char path[PATH_MAX];
	sysfs_text(NULL, text, sizeof(text), "%s/device/uevent", folder);
	take_value(text, "DRIVER=", card->driver, sizeof(card->driver));
	take_value(text, "PCI_SLOT_NAME=", card->pdev, sizeof(card->pdev));
	/* An Adreno card has the driver name of its display controller, which varies. */
	if (text_starts_with(card->driver, "msm") || strcmp(card->driver, "adreno") == 0)
		snprintf(card->driver, sizeof(card->driver), "msm");
	card->device.is_npu = text_starts_with(text_base_name(folder), "accel");
	device_name(&card->device, text_base_name(folder), card->driver, folder);
	card->has_busy_file = sysfs_find_first(path, folder, "device/gpu_busy_percent");
	return card->device.is_npu || text_list_has(KNOWN_DRIVERS, " ", card->driver);
}

void drm_add(struct pollers *pollers, const char *sysfs)
{
	static const struct poll_source busy = { "a GPU's busy file", read_busy,
						 .state_bytes = sizeof(struct card) };
	static const struct poll_source sensors = { "a GPU's sensors", read_sensors,
						    sizeof(struct sensors),
						    .period_ns = SENSOR_PERIOD_NS };
	SCOPED(globfree)
	glob_t found = sysfs_find(sysfs, "class/{drm/card,accel/accel}{[0-9],[0-9][0-9]}");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct card card;
		if (!describe(&card, found.gl_pathv[i]) ||
		    !pollers_is_new(pollers, found.gl_pathv[i]))
			continue;
		if (card.has_busy_file)
			pollers_add(pollers, &busy, &card, sizeof(card));
		pollers_add(pollers, &drm_clients_source, &card, sizeof(card));
		pollers_add(pollers, &sensors, &card, sizeof(card));
	}
}
