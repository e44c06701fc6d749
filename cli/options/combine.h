/* Works out what the flags mean together, once all of them have been read. */
#pragma once

#include "cli/options/options.h"

/* Checks the flags against each other, and adds the settings that they imply. */
int flags_combine(struct options *options, struct error *error);
