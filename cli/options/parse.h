/* Reads the command line and the settings files into `struct options`. */
#pragma once

#include "cli/options/options.h"

/* `commands` ends with a zeroed entry. Free the options even after a failure. */
int options_parse(char **argv, const struct command *commands, struct options *options,
		  struct error *error);
