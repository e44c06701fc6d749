/* The table of lanetop's commands. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options/options.h"

/* The first entry is lanetop without a command word. The last entry is zeroed. */
extern const struct command commands[];

#endif
