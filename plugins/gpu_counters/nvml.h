/* The back end for NVIDIA's driver. */
#ifndef GPU_COUNTERS_NVML_H
#define GPU_COUNTERS_NVML_H

#include "common/poller.h"

/* Adds a poller if the driver's library is installed. */
void nvml_add(struct pollers *pollers);

#endif
