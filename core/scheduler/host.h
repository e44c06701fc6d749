/* The host table: the functions that every plugin is given. [holds the scheduler's lock] */
#pragma once

#include "scheduler/run.h"

extern const struct lanetop_host host_table;

/* Stops watching all the descriptors that a plugin asked to have watched. */
void host_drop_watches(struct instance *instance);
