/* Names a GPU's counters, and reads the files that hold a plain number. */
#include <errno.h>

#include "gpu.h"

void device_name(struct device *device, const char *label, const char *model, const char *folder)
{
	snprintf(device->label, sizeof(device->label), "%s", label);
	snprintf(device->group, sizeof(device->group), "%s %.20s%s%.36s",
		 device->is_npu ? "NPU" : "GPU", label, *model ? " " : "", model);
	for (char *at = device->group; (at = strchr(at, '/'));)
		*at = ' ';
	snprintf(device->folder, sizeof(device->folder), "%s", folder);
}

bool device_is_there(struct poller *poller, const struct device *device)
{
	bool is_gone = access(device->folder, F_OK) != 0 && errno == ENOENT;
	if (is_gone)
		poller_note(poller, "%s has disappeared, so its counters have a gap.",
			    device->group);
	return !is_gone;
}

double device_read_busy(struct poller *poller, const char *path)
{
	double percent = sysfs_number(poller, "%s", path);
	if (isnan(percent) && access(path, F_OK) != 0 && errno == ENOENT)
		poller_note(poller, "%s is missing, so its counter has a gap.", path);
	return percent;
}

static struct gauge gauge_of(const struct device *device, const char *unit)
{
	static const struct {
		const char *unit;
		double most;
	} limits[] = {
		{ "%", 100 }, { "Hz", 5e10 }, { "C", 200 }, { "W", 5000 }, { "bytes", 0x1p50 }
	};
	struct gauge gauge = { device->group, .unit = unit, .looks_back = true };
	for (size_t i = 0; i < COUNT_OF(limits); i++)
		gauge.most = strcmp(unit, limits[i].unit) == 0 ? limits[i].most : gauge.most;
	return gauge;
}

void device_put(struct poller *poller, const struct device *device, const char *name,
		const char *unit, double value)
{
	poller_put(poller, gauge_of(device, unit), value, "%s %s", device->label, name);
}

void device_put_busy(struct poller *poller, const struct device *device, double percent)
{
	struct gauge gauge = gauge_of(device, "%");
	gauge.role = device->is_npu ? NULL : LANETOP_ROLE_GPU_BUSY;
	gauge.is_main = true;
	poller_put(poller, gauge, percent, "%s busy", device->label);
}

void device_read_files(struct poller *poller, const struct device *device,
		       const struct number_file *files, bool asleep)
{
	for (const char *done = ""; files->name; files++) {
		glob_t found;
		if ((asleep && files->wakes) || strcmp(files->name, done) == 0)
			continue;
		sysfs_find(&found, device->folder, files->pattern);
		if (found.gl_pathc) {
			done = files->name;
			device_put(poller, device, files->name, files->unit,
				   files->scale * sysfs_number(poller, "%s", found.gl_pathv[0]));
		}
		globfree(&found);
	}
}

double busy_percent(struct busy_time *before, double ns, int64_t now_ns)
{
	double percent = before->read_ns
				 ? 100 * (ns - before->ns) / (double)(now_ns - before->read_ns)
				 : NAN;
	if (percent < 0 && now_ns - before->read_ns < LONGEST_SETBACK_NS)
		return NAN;
	*before = (struct busy_time){ ns, isnan(ns) ? 0 : now_ns };
	/* Time that is added when a job ends can overfill a period; twice over is no longer that.
	 */
	return percent < 0 || percent > 200 ? NAN : percent > 100 ? 100 : percent;
}
