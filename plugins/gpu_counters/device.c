/* Names a GPU's counters, and reads the files that hold a plain number. */
#include "device.h"

#include <unistd.h>

void device_name(struct device *device, const char *label, const char *model, const char *folder)
{
	text_copy(device->label, sizeof(device->label), label);
	snprintf(device->group, sizeof(device->group), "%s %.20s%s%.36s",
		 device->is_npu ? "NPU" : "GPU", label, *model ? " " : "", model);
	for (char *at = device->group; (at = strchr(at, '/'));)
		*at = ' ';
	text_copy(device->folder, sizeof(device->folder), folder);
}

bool device_is_there(struct round *round, const struct device *device)
{
	bool is_gone = sysfs_access(device->folder, F_OK) == -ENOENT;
	if (is_gone)
		round_note(round, "%s has disappeared, so its counters have a gap.", device->group);
	return !is_gone;
}

double device_read_busy(struct round *round, const char *path)
{
	double percent = sysfs_number(round, "%s", path);
	if (isnan(percent) && sysfs_access(path, F_OK) == -ENOENT)
		round_note(round, "%s is missing, so its counter has a gap.", path);
	return percent;
}

static struct counter counter_of(const struct device *device, const char *unit)
{
	static const struct {
		const char *unit;
		double limit;
	} limits[] = {
		{ "%", 100 }, { "Hz", 5e10 }, { "C", 200 }, { "W", 5000 }, { "bytes", 0x1p50 }
	};
	struct counter counter = { device->group, .unit = unit, .is_backdated = true };
	for (size_t i = 0; i < COUNT_OF(limits); i++)
		counter.limit = strcmp(unit, limits[i].unit) == 0 ? limits[i].limit : counter.limit;
	return counter;
}

void device_put(struct round *round, const struct device *device, const char *name,
		const char *unit, double value)
{
	round_put(round, counter_of(device, unit), value, "%s %s", device->label, name);
}

void device_put_busy(struct round *round, const struct device *device, double percent)
{
	struct counter counter = counter_of(device, "%");
	counter.role = device->is_npu ? NULL : LANETOP_ROLE_GPU_BUSY;
	counter.is_main = true;
	round_put(round, counter, percent, "%s busy", device->label);
}

void device_read_files(struct round *round, const struct device *device,
		       const struct number_file *files, bool asleep)
{
	for (const char *done = ""; files->name; files++) {
		char path[PATH_MAX];
		if ((asleep && files->wakes) || strcmp(files->name, done) == 0 ||
		    !sysfs_find_first(path, device->folder, files->pattern))
			continue;
		done = files->name;
		device_put(round, device, files->name, files->unit,
			   files->scale * sysfs_number(round, "%s", path));
	}
}
