/* This path is being replaced. */
#include "perf/perf.h"
