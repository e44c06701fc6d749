/* The cards of the kernel's own drivers: what sysfs, hwmon and devfreq say of each. */
#include "drm.h"

#define CLIENT_PERIOD_NS (50 * MS) /* drivers add a job's time only when it ends */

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

bool card_sleeps(const struct card *card)
{
	char folder[PATH_MAX + 8];
	snprintf(folder, sizeof(folder), "%s/device", card->device.folder);
	return sysfs_sleeps(folder);
}

/* Lines like "1: 991Mhz *", for a kernel whose hwmon has no clocks. */
static void read_level(struct poller *poller, const struct device *device, const char *file,
		       const char *name)
{
	char text[1024];
	sysfs_text(poller, text, sizeof(text), "%s/device/%s", device->folder, file);
	for (const char *line = text; line; line = text_next_line(line))
		if (*text_word(line, 2) == '*')
			device_put(poller, device, name, "Hz",
				   1e6 * text_number(text_word(line, 1)));
}

/* xe has the card's as channel 1 and the package's as 2, and some cards lack the first. */
static void read_energy(struct poller *poller, struct sensors *sensors, bool asleep)
{
	glob_t found;
	sysfs_find(&found, sensors->card.device.folder, "device/hwmon/hwmon*/energy[12]_input");
	double joules = found.gl_pathc && !asleep
				? sysfs_number(poller, "%s", found.gl_pathv[0]) / 1e6
				: NAN;
	globfree(&found);
	if (sensors->read_ns && joules >= sensors->joules)
		device_put(poller, &sensors->card.device, "power", "W",
			   (joules - sensors->joules) * (double)SECOND /
				   (double)(poller_now_ns(poller) - sensors->read_ns));
	sensors->joules = joules;
	sensors->read_ns = poller_now_ns(poller);
}

/* The card's device is the display controller, and the GPU has its own. */
static void read_adreno_clock(struct poller *poller, struct device device)
{
	static const struct number_file files[] = {
		{ "bus/platform/drivers/adreno/*/devfreq/*/cur_freq", "clock", "Hz", 1, false },
		{ 0 }
	};
	snprintf(device.folder, sizeof(device.folder), "%s", poller_sysfs(poller));
	device_read_files(poller, &device, files, false);
}

static void read_sensors(struct poller *poller, void *state)
{
	struct sensors *sensors = state;
	const struct device *device = &sensors->card.device;
	bool asleep = card_sleeps(&sensors->card);
	device_is_there(poller, device);
	device_read_files(poller, device, sensor_files, asleep);
	if (strcmp(sensors->card.driver, "msm") == 0)
		read_adreno_clock(poller, *device);
	read_energy(poller, sensors, asleep);
	if (!asleep) {
		read_level(poller, device, "pp_dpm_sclk", "clock");
		read_level(poller, device, "pp_dpm_mclk", "memory clock");
	}
	if (sysfs_number(NULL, "%s/device/profiling", device->folder) == 0)
		poller_note(poller,
			    "The driver of %s counts no time until `echo %d >%s/device/profiling`.",
			    device->group, strcmp(sensors->card.driver, "panthor") == 0 ? 3 : 1,
			    device->folder);
}

static void read_busy(struct poller *poller, void *state)
{
	const struct card *card = state;
	char path[PATH_MAX + 32];
	snprintf(path, sizeof(path), "%s/device/gpu_busy_percent", card->device.folder);
	device_put_busy(poller, &card->device,
			card_sleeps(card) ? 0 : device_read_busy(poller, path));
}

static void take_value(const char *uevent, const char *key, char *value, size_t value_bytes)
{
	const char *at = strstr(uevent, key);
	at = at ? at + strlen(key) : "";
	snprintf(value, value_bytes, "%.*s", (int)strcspn(at, "\n"), at);
}

static bool describe(struct card *card, const char *folder)
{
	static const char *const drivers[] = { "amdgpu",   "i915",    "xe", "msm",
					       "panfrost", "panthor", "v3d" };
	char text[1024];
	sysfs_text(NULL, text, sizeof(text), "%s/device/uevent", folder);
	take_value(text, "DRIVER=", card->driver, sizeof(card->driver));
	take_value(text, "PCI_SLOT_NAME=", card->pdev, sizeof(card->pdev));
	/* An Adreno's card belongs to its display controller. */
	if (strncmp(card->driver, "msm", strlen("msm")) == 0 || strcmp(card->driver, "adreno") == 0)
		snprintf(card->driver, sizeof(card->driver), "msm");
	card->device.is_npu = strncmp(path_name(folder), "accel", strlen("accel")) == 0;
	device_name(&card->device, path_name(folder), card->driver, folder);
	glob_t found;
	sysfs_find(&found, folder, "device/gpu_busy_percent");
	card->has_busy_file = found.gl_pathc > 0;
	globfree(&found);
	for (size_t i = 0; i < COUNT_OF(drivers); i++)
		if (strcmp(card->driver, drivers[i]) == 0)
			return true;
	return card->device.is_npu;
}

void drm_add(struct pollers *pollers, const char *sysfs)
{
	static const struct poll_source busy = { "a GPU's busy file", 0, .read = read_busy };
	static const struct poll_source use = { "a GPU's fdinfo", CLIENT_PERIOD_NS,
						.read = clients_read };
	static const struct poll_source slow = { "a GPU's sensors", SENSOR_PERIOD_NS,
						 .read = read_sensors };
	glob_t found;
	sysfs_find(&found, sysfs, "class/{drm/card,accel/accel}{[0-9],[0-9][0-9]}");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct card card;
		if (!describe(&card, found.gl_pathv[i]))
			continue;
		/* Each of the states starts with its card. */
		struct card *const states[] = {
			card.has_busy_file ? pollers_add(pollers, &busy, sizeof(card)) : NULL,
			pollers_add(pollers, &use, sizeof(struct clients)),
			pollers_add(pollers, &slow, sizeof(struct sensors))
		};
		for (size_t at = 0; at < COUNT_OF(states); at++)
			if (states[at])
				*states[at] = card;
	}
	globfree(&found);
}
