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
static double read_busy_ns(struct probe *probe, const struct device *device)
{
	char text[1024];
	if (!sysfs_text(probe, text, sizeof(text), "%s/gpu_clock_stats", device->folder))
		return NAN;
	double us = isnan(text_number(text)) ? NAN : 0;
	for (const char *word = text_word(text, 0); *word && *word != '\n';
	     word = text_word(word, 1))
		us += text_number(word);
	if (isnan(us))
		probe_note(probe,
			   "%s/gpu_clock_stats is empty or garbled, so its counter has a gap.",
			   device->folder);
	return 1000 * us;
}

/* The last window of a second. It counts only the time awake, and is "0 0" while the GPU is off. */
static double read_window_percent(struct probe *probe, const struct device *device)
{
	char text[64];
	sysfs_text(probe, text, sizeof(text), "%s/gpubusy", device->folder);
	double total = text_number(text_word(text, 1));
	if (text[0] && isnan(text_number(text) + total))
		probe_note(probe, "%s/gpubusy is garbled, so its counter has a gap.",
			   device->folder);
	return total == 0 ? 0 : 100 * text_number(text) / total;
}

/* With power scaling off the totals stand still. Then the window, which does move, stands in. */
static double read_percent(struct probe *probe, struct adreno *adreno)
{
	int64_t now_ns = probe_now_ns(probe);
	double percent = busy_percent(&adreno->busy, read_busy_ns(probe, &adreno->device), now_ns);
	if (!adreno->moved_ns || percent > 0)
		adreno->moved_ns = now_ns;
	if (now_ns - adreno->moved_ns < FROZEN_NS)
		return percent;
	if (now_ns - adreno->window_ns >= SECOND) {
		double window = read_window_percent(probe, &adreno->device);
		adreno->is_frozen =
			adreno->window_ns && window > 0 && window != adreno->window_percent;
		adreno->window_percent = window;
		adreno->window_ns = now_ns;
	}
	if (adreno->is_frozen)
		probe_note(probe,
			   "Adreno's power scaling is off, so 'busy' changes only once a second.");
	return adreno->is_frozen ? adreno->window_percent : percent;
}

static void read_totals(struct probe *probe, void *state)
{
	struct adreno *adreno = state;
	device_put_busy(probe, &adreno->device, read_percent(probe, adreno));
}

static void read_window(struct probe *probe, void *state)
{
	const struct adreno *adreno = state;
	device_put_busy(probe, &adreno->device, read_window_percent(probe, &adreno->device));
	probe_note(probe, "This Adreno driver counts only the time awake, so a GPU that mostly "
			  "sleeps reads too busy.");
}

static void read_memory(struct probe *probe, const struct device *device)
{
	size_t count;
	const struct probe_process *processes = probe_processes(probe, &count);
	device_put(probe, device, "memory used", "bytes",
		   sysfs_number(probe, "%s/class/kgsl/kgsl/page_alloc", probe_sysfs(probe)));
	for (size_t i = 0; i < count; i++)
		probe_put(probe, (struct gauge){ "Resources", "bytes", .task = processes[i].id },
			  sysfs_number(NULL, "%s/class/kgsl/kgsl/proc/%d/kernel",
				       probe_sysfs(probe), processes[i].pid),
			  "%s memory", device->label);
}

static void read_sensors(struct probe *probe, void *state)
{
	struct adreno *adreno = state;
	const struct device *device = &adreno->device;
	device_is_there(probe, device);
	device_read_files(probe, device, sensor_files, false);
	double millidegrees = sysfs_number(probe, "%s/temp", device->folder);
	device_put(probe, device, "temperature", "C",
		   millidegrees == 0 ? NAN : millidegrees / 1000); /* 0: no sensor answered */
	read_memory(probe, device);
	/* The ioctls power the GPU up, so they are made only while it works. */
	if ((adreno->has_totals ? read_percent(probe, adreno)
				: read_window_percent(probe, device)) >= 1)
		shader_counters_read(probe, device, &adreno->counters);
	else
		adreno->counters.has_values = false;
}

static void free_sensors(void *state)
{
	shader_counters_close(&((struct adreno *)state)->counters);
}

void kgsl_add(struct probes *probes, const struct lanetop_host *host, struct batches *batches)
{
	static const struct probe_source totals = { "Adreno's gpu_clock_stats", 0,
						    .read = read_totals };
	static const struct probe_source window = { "Adreno's gpubusy", SECOND,
						    .read = read_window };
	static const struct probe_source slow = { "Adreno's sensors and counters", SENSOR_PERIOD_NS,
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
	struct adreno *const states[] = { probes_add(probes, adreno.has_totals ? &totals : &window,
						     sizeof(adreno)),
					  probes_add(probes, &slow, sizeof(adreno)) };
	for (size_t i = 0; i < COUNT_OF(states); i++)
		if (states[i])
			*states[i] = adreno;
}
