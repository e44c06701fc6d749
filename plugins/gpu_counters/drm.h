/* The back end for the kernel's own DRM and accel drivers. */
#pragma once

#include "common/poller.h"

/* Adds pollers for each card that has a known driver. */
void drm_add(struct pollers *pollers, const char *sysfs);
