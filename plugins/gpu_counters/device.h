/*
 * What all the GPU back ends share: the names of a device's counters, and readers for its files. [a
 * poller's thread]
 */
#pragma once

#include "base/text.h"
#include "common/sysfs.h"

#define SENSOR_PERIOD_NS (250 * MS)

struct device {
	char label[24]; /* the name of each of the device's counters starts with this */
	char group[COUNTER_TEXT_BYTES];
	char folder[PATH_MAX];
	bool is_npu;
};

/* A file that contains one number. */
struct number_file {
	const char *pattern; /* relative to the device's folder */
	const char *name, *unit;
	double scale;
	bool wakes; /* reading the file wakes a sleeping device */
};

void device_name(struct device *device, const char *label, const char *model, const char *folder);
/*
 * Reads a table of files, which ends with a zeroed row. If adjacent rows have the same name, only
 * the first row whose file exists is used.
 */
void device_read_files(struct round *round, const struct device *device,
		       const struct number_file *files, bool asleep);
/* Returns whether the device still exists. If it does not, the user gets a note. */
bool device_is_there(struct round *round, const struct device *device);
/* Reads the file with a device's utilisation. If the file is missing, the user gets a note. */
double device_read_busy(struct round *round, const char *path);
/* Adds a reading of one of the device's counters to the round. */
void device_put(struct round *round, const struct device *device, const char *name,
		const char *unit, double value);
/* Adds the utilisation, which is the counter that is shown while the device's group is folded. */
void device_put_busy(struct round *round, const struct device *device, double percent);
