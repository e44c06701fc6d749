/* Works out what the flags mean together, once all of them have been read. */
#ifndef CLI_OPTIONS_COMBINE_H
#define CLI_OPTIONS_COMBINE_H

#include "cli/options/options.h"

/* Checks the flags against each other, and adds the settings that they imply. */
int flags_combine(struct options *options, struct error *error);

#endif
