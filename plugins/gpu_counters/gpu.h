/* What the back ends share. Each `_add` probes for its devices, and adds a probe for what it finds.
 */
#ifndef GPU_COUNTERS_GPU_H
#define GPU_COUNTERS_GPU_H

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/sysfs.h"

#define SENSOR_PERIOD_NS (250 * MS)

struct device {
	char label[24]; /* starts each of its counters' names */
	char group[GAUGE_TEXT_BYTES];
	char folder[PATH_MAX];
	bool is_npu;
};

/* A file that holds one number. */
struct number_file {
	const char *pattern; /* under the device's folder */
	const char *name, *unit;
	double scale;
	bool wakes; /* reading it wakes a sleeping device */
};

/* A running total of busy time, and when it was read. */
struct busy_time {
	double ns;
	int64_t read_ns;
};

/* device.c */
void device_name(struct device *device, const char *label, const char *model, const char *folder);
/* Of a table's rows with one name, the first whose file is there counts. It ends with a zeroed row.
 */
void device_read_files(struct poller *poller, const struct device *device,
		       const struct number_file *files, bool asleep);
/* If not, a note says so. */
bool device_is_there(struct poller *poller, const struct device *device);
/* Reads the file with its utilisation, which must be there. */
double device_read_busy(struct poller *poller, const char *path);
void device_put(struct poller *poller, const struct device *device, const char *name,
		const char *unit, double value);
/* The counter that stands for the device. */
void device_put_busy(struct poller *poller, const struct device *device, double percent);
/* The percentage since the last call. A total that steps back shows nothing until it has caught up.
 */
double busy_percent(struct busy_time *before, double ns, int64_t now_ns);

void drm_add(struct pollers *pollers, const char *sysfs);
void nvml_add(struct pollers *pollers);
struct batches;
void kgsl_add(struct pollers *pollers, const struct lanetop_host *host, struct batches *batches);
void mali_add(struct pollers *pollers, const char *sysfs);

#endif
