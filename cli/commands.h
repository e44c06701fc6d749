/* The table of lanetop's commands. */
#pragma once

#include "cli/options/options.h"

/* The first entry is lanetop without a command word. The last entry is zeroed. */
extern const struct command commands[];
