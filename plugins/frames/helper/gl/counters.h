/* Reads the driver's own counters for each draw of a snapshot, with GL_AMD_performance_monitor. */
#pragma once

#include "context.h"

/* These do nothing if the driver lacks the extension. */
void counters_open(struct context *context);
void counters_close(struct context *context);
void counters_start(struct context *context);
void counters_stop(struct context *context);
void counters_write(struct context *context);
