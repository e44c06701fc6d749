/* The back end for NVIDIA's driver. */
#pragma once

#include "common/poller.h"

/* Adds a poller if the driver's library is installed. */
void nvml_add(struct pollers *pollers);
