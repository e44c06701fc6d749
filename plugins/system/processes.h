/* The resident memory, page faults and storage I/O of each of the target's processes. */
#pragma once

#include "common/poller.h"

extern const struct poll_source processes_source;
