/* Opens the screen, either over a live run or, for lanetop view, over a recording. */
#pragma once

#include "cli/options/options.h"

int run_screen(struct options *options, struct error *error);
int command_view(struct options *options, struct error *error);
