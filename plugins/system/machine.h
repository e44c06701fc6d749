/* The whole machine's CPUs, memory, disks and network, and the limits on the target's cgroups. */
#pragma once

#include "common/poller.h"

extern const struct poll_source machine_source;
