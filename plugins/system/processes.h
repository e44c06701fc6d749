/* The resident memory, page faults and storage I/O of each of the target's processes. */
#ifndef SYSTEM_PROCESSES_H
#define SYSTEM_PROCESSES_H

#include "common/poller.h"

extern const struct poll_source processes_source;

#endif
