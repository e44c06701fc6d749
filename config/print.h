/* Writes the settings that are in force, for `lanetop config`. */
#pragma once

#include "config/config.h"

/* Appends the text of a settings file that gives the same settings when it is read back. */
void config_print(const struct config *config, struct buffer *out);
