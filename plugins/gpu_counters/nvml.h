/* The back end for NVIDIA's driver. */
#pragma once

#include "common/poller.h"

/* If the driver's library is installed, adds a poller that counts the boards. */
void nvml_add(struct pollers *pollers);
/* Adds a poller for each board that has been counted since the last call. */
void nvml_add_boards(struct pollers *pollers);
