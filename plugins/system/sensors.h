/* Temperatures, batteries, RAPL power, and the state of DSPs and NPUs. */
#ifndef SYSTEM_SENSORS_H
#define SYSTEM_SENSORS_H

#include "common/poller.h"

extern const struct poll_source sensors_source;

#endif
