/* Checks a value against the description of an option, a plugin's or our own. */
#ifndef BASE_OPTION_H
#define BASE_OPTION_H

#include <lanetop/plugin.h>
#include <stdbool.h>

#include "base/error.h"

/* Types that only lanetop's own settings have. A bare duration is in milliseconds. */
#define OPTION_SIZE 0x100
#define OPTION_DURATION 0x101

/* Gives the number that the text stands for. The error says what would be allowed. */
int option_parse(const struct lanetop_option *option, const char *text, int64_t *number,
		 struct error *error);

/* Copies the choice at an index; false past the last. */
bool option_choice(const struct lanetop_option *option, int64_t index, char *name,
		   size_t name_bytes);

#endif
