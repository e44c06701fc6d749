/* This path is being replaced. */
#include "perf/events/event_name.h"
