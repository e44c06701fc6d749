/* lanetop list: prints the plugins, presets, views and events that the user can choose from. */
#pragma once

#include "cli/options/options.h"

int command_list(struct options *options, struct error *error);
