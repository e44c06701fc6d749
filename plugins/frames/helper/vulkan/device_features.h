/* Turns on what a snapshot needs in a device that is about to be created. */
#pragma once

#include "state/device.h"

/* Returns the changed description, and notes in the device what it will have. */
VkDeviceCreateInfo features_add(struct device *device, VkDeviceCreateInfo info,
				struct arena *memory);
