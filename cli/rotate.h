/* lanetop record --rotate: writes a separate, complete recording for each period of a run. */
#pragma once

#include "cli/options/options.h"

/* The name of each file is made from `path` and the time at which its period started. */
int record_in_rotation(struct options *options, const char *path, struct error *error);
