/* Reads the files that KGSL has in sysfs. */
#include "kgsl.h"

#include "base/system.h"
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
	double busy_ns; /* the running total of busy time, as read at read_ns */
	int64_t read_ns;
	int64_t moved_ns;  /* when that total last rose */
	int64_t window_ns; /* when window_percent was read */
	double window_percent;
	struct shader_counters counters;
};

/* Returns the total busy time. The file lists the busy microseconds at each clock level. */
static double read_busy_ns(struct round *round, const struct device *device)
{
	char text[1024];
	if (!sysfs_text(round, text, sizeof(text), "%s/gpu_clock_stats", device->folder))
		return NAN;
	double us = isnan(text_number(text)) ? NAN : 0;
	for (const char *word = text_word(text, 0); *word && *word != '\n';
	     word = text_word(word, 1))
		us += text_number(word);
	if (isnan(us))
		round_note(round,
			   "%s/gpu_clock_stats is empty or garbled, so its counter has a gap.",
			   device->folder);
	return 1000 * us;
}

/* After the total has stepped back, the result is NaN until the total has caught up again. */
static double percent_since_last(struct adreno *adreno, double busy_ns, int64_t now_ns)
{
	int64_t elapsed_ns = now_ns - adreno->read_ns;
	double percent =
		adreno->read_ns ? 100 * (busy_ns - adreno->busy_ns) / (double)elapsed_ns : NAN;
	if (percent < 0 && elapsed_ns < LONGEST_SETBACK_NS)
		return NAN;
	adreno->busy_ns = busy_ns;
	adreno->read_ns = isnan(busy_ns) ? 0 : now_ns;
	/* A job's time is added when the job ends, which can explain up to 200%, but not more. */
	return percent >= 0 && percent <= 200 ? fmin(percent, 100) : NAN;
}

/*
 * Returns the utilisation in the driver's last one-second window. The window counts only the time
 * in which the GPU was awake. The file contains "0 0" while the GPU is off.
 */
static double read_window_percent(struct round *round, const struct device *device)
{
	char text[64];
	sysfs_text(round, text, sizeof(text), "%s/gpubusy", device->folder);
	double total = text_field(text, 1);
	if (text[0] && isnan(text_number(text) + total))
		round_note(round, "%s/gpubusy is garbled, so its counter has a gap.",
			   device->folder);
	return total == 0 ? 0 : 100 * text_number(text) / total;
}

/*
 * When power scaling is off, the totals stop rising. The window still changes, and is used instead.
 */
static double read_percent(struct round *round, struct adreno *adreno)
{
	int64_t now_ns = round->time_ns;
	double percent = percent_since_last(adreno, read_busy_ns(round, &adreno->device), now_ns);
	if (!adreno->moved_ns || percent > 0)
		adreno->moved_ns = now_ns;
	if (now_ns - adreno->moved_ns < FROZEN_NS)
		return percent;
	if (now_ns - adreno->window_ns >= SECOND) {
		double window = read_window_percent(round, &adreno->device);
		adreno->is_frozen =
			adreno->window_ns && window > 0 && window != adreno->window_percent;
		adreno->window_percent = window;
		adreno->window_ns = now_ns;
	}
	if (adreno->is_frozen)
		round_note(round,
			   "Adreno's power scaling is off, so 'busy' changes only once a second.");
	return adreno->is_frozen ? adreno->window_percent : percent;
}

static void read_totals(struct round *round, void *state)
{
	struct adreno *adreno = state;
	device_put_busy(round, &adreno->device, read_percent(round, adreno));
}

static void read_window(struct round *round, void *state)
{
	const struct adreno *adreno = state;
	device_put_busy(round, &adreno->device, read_window_percent(round, &adreno->device));
	round_note(round, "This Adreno driver counts only the time awake, so a GPU that mostly "
			  "sleeps reads too busy.");
}

static void read_memory(struct round *round, const struct device *device)
{
	device_put(round, device, "memory used", "bytes",
		   sysfs_number(round, "%s/class/kgsl/kgsl/page_alloc", round->sysfs));
	VEC_EACH(process, round->processes)
		round_put(round, (struct counter){ "Resources", "bytes", .task = process->id },
			  sysfs_number(NULL, "%s/class/kgsl/kgsl/proc/%d/kernel", round->sysfs,
				       process->pid),
			  "%s memory", device->label);
}

static void read_sensors(struct round *round, void *state)
{
	struct adreno *adreno = state;
	const struct device *device = &adreno->device;
	device_is_there(round, device);
	device_read_files(round, device, sensor_files, false);
	double millidegrees = sysfs_number(round, "%s/temp", device->folder);
	/* 0 means that no sensor answered. */
	device_put(round, device, "temperature", "C", millidegrees == 0 ? NAN : millidegrees / 1e3);
	read_memory(round, device);
	/* The ioctls would power the GPU up, so they are made only while the GPU is busy. */
	if ((adreno->has_totals ? read_percent(round, adreno)
				: read_window_percent(round, device)) >= 1)
		shader_counters_read(round, device, &adreno->counters);
	else
		adreno->counters.has_values = false;
}

static void close_sensors(void *state)
{
	file_close(&((struct adreno *)state)->counters.fd);
}

void kgsl_add(struct pollers *pollers, const struct lanetop_host *host, struct batches *batches)
{
	static const struct poll_source totals = { "Adreno's gpu_clock_stats", read_totals,
						   .state_bytes = sizeof(struct adreno) };
	static const struct poll_source window = { "Adreno's gpubusy", read_window,
						   sizeof(struct adreno), .period_ns = SECOND };
	static const struct poll_source sensors = { "Adreno's sensors and counters", read_sensors,
						    sizeof(struct adreno), SENSOR_PERIOD_NS,
						    .close = close_sensors };
	struct adreno adreno = { .counters.fd = -1 };
	char model[40];
	const char *path = FORMAT_PATH("%s/class/kgsl/kgsl-3d0", host->option_text(host, "sysfs"));
	if (sysfs_access(path, F_OK) != 0 || !pollers_is_new(pollers, path))
		return;
	sysfs_text(NULL, model, sizeof(model), "%s/gpu_model", path);
	device_name(&adreno.device, "kgsl", model, path);
	snprintf(adreno.counters.path, sizeof(adreno.counters.path), "%s/kgsl-3d0",
		 host->option_text(host, "dev"));
	batches_open(batches, host, &adreno.device);
	/* The file is not read here, because a read takes the driver's lock and may hang. */
	adreno.has_totals = sysfs_access(FORMAT_PATH("%s/gpu_clock_stats", path), R_OK) == 0;
	pollers_add(pollers, adreno.has_totals ? &totals : &window, &adreno, sizeof(adreno));
	pollers_add(pollers, &sensors, &adreno, sizeof(adreno));
}
