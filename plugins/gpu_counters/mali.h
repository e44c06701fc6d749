/* The back end for Arm's own Mali driver. */
#pragma once

#include "common/poller.h"

/* Adds pollers if the machine has a Mali GPU. */
void mali_add(struct pollers *pollers, const char *sysfs);
