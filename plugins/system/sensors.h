/* Temperatures, batteries, RAPL power, and the state of DSPs and NPUs. */
#pragma once

#include "common/poller.h"

extern const struct poll_source sensors_source;
