/* Writes the settings that are in force, for `lanetop config`. */
#ifndef CONFIG_PRINT_H
#define CONFIG_PRINT_H

#include "config/config.h"

/* Appends the text of a settings file that gives the same settings when it is read back. */
void config_print(const struct config *config, struct buffer *out);

#endif
