/* The back end for Arm's own Mali driver. */
#ifndef GPU_COUNTERS_MALI_H
#define GPU_COUNTERS_MALI_H

#include "common/poller.h"

/* Adds pollers if the machine has a Mali GPU. */
void mali_add(struct pollers *pollers, const char *sysfs);

#endif
