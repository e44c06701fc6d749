/* The table of lanetop's commands. */
#pragma once

#include "cli/options/options.h"

/* The first entry is lanetop without a command word. The last entry is zeroed. */
extern const struct command commands[];

/* Each of these is all that the file of its name offers. */
int command_diff(struct options *options, struct error *error);
int command_list(struct options *options, struct error *error);
int command_record(struct options *options, struct error *error);

/* Prints --help. If `chosen` is the first of the commands, the help lists all of them. */
void print_help(const struct command *chosen);
