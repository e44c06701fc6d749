/* The commands, one file each, and what they share. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options.h"

int command_live(struct options *options, struct error *error);
int command_list(struct options *options, struct error *error);
int command_config(struct options *options, struct error *error);
int command_doctor(struct options *options, struct error *error);
void print_help(const struct command *command);

/* One line on stderr. Whatever it holds stays text. */
void warn(const char *text);

#endif
