/* lanetop config: prints the settings that are in force. */
#ifndef CLI_CONFIG_H
#define CLI_CONFIG_H

#include "cli/options/options.h"

int command_config(struct options *options, struct error *error);

#endif
