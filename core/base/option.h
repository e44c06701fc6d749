/* Checks a value against the description of an option, which may be a plugin's or lanetop's own. */
#pragma once

#include <lanetop/plugin.h>

#include "base/error.h"

/* Only lanetop's own settings have these types. A duration without a unit is in milliseconds. */
#define OPTION_SIZE 0x100
#define OPTION_DURATION 0x101
/* The number is in hundredths of a percent, or 0 for "off", or BUDGET_AUTO. */
#define OPTION_BUDGET 0x102
#define BUDGET_AUTO (-1)

/* Converts the text to a number. After a failure, the error says which values are allowed. */
int option_parse(const struct lanetop_option *option, const char *text, int64_t *number,
		 struct error *error);

/* Copies the name of the choice at an index. Returns false if the index is past the last choice. */
bool option_choice(const struct lanetop_option *option, int64_t index, char *name,
		   size_t name_bytes);
