/* lanetop --headless and lanetop stat: print views of a live run, at its end or at intervals. */
#pragma once

#include "cli/options/options.h"

int run_headless(struct options *options, struct error *error);
