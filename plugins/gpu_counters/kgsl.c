/* Qualcomm's own driver for Adreno: its files in sysfs. */
#include "kgsl_batches.h"
#include "kgsl_counters.h"

#define FROZEN_NS SECOND

static const struct number_file sensor_files[] = {
	{ "gpuclk", "clock", "Hz", 1, false },
	{ "max_gpuclk", "clock limit", "Hz", 1, false },
	{ 0 },
};

struct adreno {
	struct device device;
	bool has_totals, is_frozen;
	struct busy_time busy;
	int64_t moved_ns, window_ns;
	double window_percent;
	struct shader_counters counters;
};

/* The busy microseconds at each clock level. */
static double read_busy_ns(struct poller *poller, const struct device *device)
{
	char text[1024];
	if (!sysfs_text(poller, text, sizeof(text), "%s/gpu_clock_stats", device->folder))
		return NAN;
	double us = isnan(text_number(text)) ? NAN : 0;
	for (const char *word = text_word(text, 0); *word && *word != '\n';
	     word = text_word(word, 1))
		us += text_number(word);
	if (isnan(us))
		poller_note(poller,
			    "%s/gpu_clock_stats is empty or garbled, so its counter has a gap.",
			    device->folder);
	return 1000 * us;
}

/* The last window of a second. It counts only the time awake, and is "0 0" while the GPU is off. */
static double read_window_percent(struct poller *poller, const struct device *device)
{
	char text[64];
	sysfs_text(poller, text, sizeof(text), "%s/gpubusy", device->folder);
	double total = text_number(text_word(text, 1));
	if (text[0] && isnan(text_number(text) + total))
		poller_note(poller, "%s/gpubusy is garbled, so its counter has a gap.",
			    device->folder);
	return total == 0 ? 0 : 100 * text_number(text) / total;
}

/* With power scaling off the totals stand still. Then the window, which does move, stands in. */
static double read_percent(struct poller *poller, struct adreno *adreno)
{
	int64_t now_ns = poller_now_ns(poller);
	double percent = busy_percent(&adreno->busy, read_busy_ns(poller, &adreno->device), now_ns);
	if (!adreno->moved_ns || percent > 0)
		adreno->moved_ns = now_ns;
	if (now_ns - adreno->moved_ns < FROZEN_NS)
		return percent;
	if (now_ns - adreno->window_ns >= SECOND) {
		double window = read_window_percent(poller, &adreno->device);
		adreno->is_frozen =
			adreno->window_ns && window > 0 && window != adreno->window_percent;
		adreno->window_percent = window;
		adreno->window_ns = now_ns;
	}
	if (adreno->is_frozen)
		poller_note(poller,
			    "Adreno's power scaling is off, so 'busy' changes only once a second.");
	return adreno->is_frozen ? adreno->window_percent : percent;
}

static void read_totals(struct poller *poller, void *state)
{
	struct adreno *adreno = state;
	device_put_busy(poller, &adreno->device, read_percent(poller, adreno));
}

static void read_window(struct poller *poller, void *state)
{
	const struct adreno *adreno = state;
	device_put_busy(poller, &adreno->device, read_window_percent(poller, &adreno->device));
	poller_note(poller, "This Adreno driver counts only the time awake, so a GPU that mostly "
			    "sleeps reads too busy.");
}

static void read_memory(struct poller *poller, const struct device *device)
{
	size_t count;
	const struct polled_process *processes = poller_processes(poller, &count);
	device_put(poller, device, "memory used", "bytes",
		   sysfs_number(poller, "%s/class/kgsl/kgsl/page_alloc", poller_sysfs(poller)));
	for (size_t i = 0; i < count; i++)
		poller_put(poller, (struct gauge){ "Resources", "bytes", .task = processes[i].id },
			   sysfs_number(NULL, "%s/class/kgsl/kgsl/proc/%d/kernel",
					poller_sysfs(poller), processes[i].pid),
			   "%s memory", device->label);
}

static void read_sensors(struct poller *poller, void *state)
{
	struct adreno *adreno = state;
	const struct device *device = &adreno->device;
	device_is_there(poller, device);
	device_read_files(poller, device, sensor_files, false);
	double millidegrees = sysfs_number(poller, "%s/temp", device->folder);
	device_put(poller, device, "temperature", "C",
		   millidegrees == 0 ? NAN : millidegrees / 1000); /* 0: no sensor answered */
	read_memory(poller, device);
	/* The ioctls power the GPU up, so they are made only while it works. */
	if ((adreno->has_totals ? read_percent(poller, adreno)
				: read_window_percent(poller, device)) >= 1)
		shader_counters_read(poller, device, &adreno->counters);
	else
		adreno->counters.has_values = false;
}

static void free_sensors(void *state)
{
	shader_counters_close(&((struct adreno *)state)->counters);
}

void kgsl_add(struct pollers *pollers, const struct lanetop_host *host, struct batches *batches)
{
	static const struct poll_source totals = { "Adreno's gpu_clock_stats", 0,
						   .read = read_totals };
	static const struct poll_source window = { "Adreno's gpubusy", SECOND,
						   .read = read_window };
	static const struct poll_source slow = { "Adreno's sensors and counters", SENSOR_PERIOD_NS,
						 read_sensors, .free = free_sensors };
	struct adreno adreno = { .counters.fd = -1 };
	char path[PATH_MAX];
	char model[40];
	snprintf(path, sizeof(path), "%s/class/kgsl/kgsl-3d0", host->option_text(host, "sysfs"));
	if (access(path, F_OK) != 0)
		return;
	sysfs_text(NULL, model, sizeof(model), "%s/gpu_model", path);
	device_name(&adreno.device, "kgsl", model, path);
	snprintf(adreno.counters.path, sizeof(adreno.counters.path), "%s/kgsl-3d0",
		 host->option_text(host, "dev"));
	batches_open(batches, host, &adreno.device);
	/* It is not read here: that takes the driver's lock, and may hang. */
	strncat(path, "/gpu_clock_stats", sizeof(path) - strlen(path) - 1);
	adreno.has_totals = access(path, R_OK) == 0;
	struct adreno *const states[] = {
		pollers_add(pollers, adreno.has_totals ? &totals : &window, sizeof(adreno)),
		pollers_add(pollers, &slow, sizeof(adreno))
	};
	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (states[i])
			*states[i] = adreno;
}
