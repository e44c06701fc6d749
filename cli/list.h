/* lanetop list: prints the plugins, presets, views and events that the user can choose from. */
#ifndef CLI_LIST_H
#define CLI_LIST_H

#include "cli/options/options.h"

int command_list(struct options *options, struct error *error);

#endif
