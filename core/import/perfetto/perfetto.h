/* For a file of another format that has a Perfetto trace at its end. */
#pragma once

#include "import/timeline/timeline.h"

/*
 * Reads from the importer's position to the end of the file. Returns what to add to the events'
 * times to put them on the monotonic clock.
 */
int64_t perfetto_read(struct timeline *timeline);
