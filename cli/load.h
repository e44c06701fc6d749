/* Opens the recording that a command is about, and shows progress while it loads. */
#pragma once

#include "cli/options/options.h"

/* Close *out even after a failure. */
int load_recording(const struct options *options, const char *path, struct session **out,
		   struct error *error);
