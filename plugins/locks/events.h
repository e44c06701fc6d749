/* Learns of waits and releases from the kernel's records. */
#pragma once

#include "state.h"

/*
 * Chooses the best method that is permitted, and opens its perf events. If the method is not the
 * best one, the user gets a note. Returns whether the host will deliver any records; if it will
 * not, the plugin has to drive the polling from `collect`. Free locks->events with free().
 */
bool events_open(struct locks *locks);
