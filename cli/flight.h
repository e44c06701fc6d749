/* The flight recorder keeps the last seconds in memory, and writes a file around each trigger. */
#pragma once

#include "cli/options/options.h"

/* Follows a run to its end. Returns as a command does. */
int record_around_triggers(struct options *options, const char *path, struct error *error);
