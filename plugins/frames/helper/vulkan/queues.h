/* Follows what is submitted to a device's queues, and what is presented. */
#pragma once

#include "state/device.h"

extern const struct hook queue_hooks[];

/* Call this with the lock held, before the device is destroyed. */
void queues_close(struct device *device);
