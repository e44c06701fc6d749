/* Prints --help from the tables of commands and flags. */
#pragma once

#include "cli/options/options.h"

/* If `chosen` is the first of the commands, the help lists all of them. */
void print_help(const struct command *commands, const struct command *chosen);
