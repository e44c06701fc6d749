/* Turns the entries that were read into a choice of one preset and some plugins. */
#pragma once

#include "config/config.h"

/* Finds the plugin files, checks every entry, and chooses the preset and the plugins. */
int config_resolve(struct config *config, struct error *error);
