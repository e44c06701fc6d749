/* This path is being replaced. */
#include "perf/decode/tracepoint.h"
