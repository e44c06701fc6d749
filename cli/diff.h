/* lanetop diff: prints what changed between two recordings. */
#ifndef CLI_DIFF_H
#define CLI_DIFF_H

#include "cli/options/options.h"

int command_diff(struct options *options, struct error *error);

#endif
