/* The back end for the kernel's own DRM and accel drivers. */
#ifndef GPU_COUNTERS_DRM_H
#define GPU_COUNTERS_DRM_H

#include "common/poller.h"

/* Adds pollers for each card that has a known driver. */
void drm_add(struct pollers *pollers, const char *sysfs);

#endif
