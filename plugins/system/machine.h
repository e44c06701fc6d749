/* The whole machine's CPUs, memory, disks and network, and the limits on the target's cgroups. */
#ifndef SYSTEM_MACHINE_H
#define SYSTEM_MACHINE_H

#include "common/poller.h"

extern const struct poll_source machine_source;

#endif
