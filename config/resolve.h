/* Turns the entries that were read into a choice of one preset and some plugins. */
#pragma once

#include "config/config.h"

/* Finds the plugin files, checks every entry, and chooses the preset and the plugins. */
int config_resolve(struct config *config, struct error *error);
/*
 * Makes a copy of a resolved config in which another preset overrides every other setting. Plugins
 * that the user has added or removed with + and - stay so. The copy shares the original's memory:
 * free only its `plugins`, even after a failure.
 */
int config_with_preset(const struct config *config, const char *preset, struct config *copy,
		       struct error *error);
