/* lanetop doctor: tries each source of data, and says how to allow the ones that are refused. */
#pragma once

#include "cli/options/options.h"

int command_doctor(struct options *options, struct error *error);
