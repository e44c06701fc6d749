/* Records a profileable Android app, which only the system's own Simpleperf and Perfetto may see.
 */
#pragma once

#include "cli/options/options.h"

/* Writes both tools' files to one, and then shows it unless the command is `record`. */
int run_system_recorders(struct options *options, struct error *error);
