/* --app: profiles an Android app. Without root, that takes a copy of lanetop running as the app. */
#pragma once

#include "cli/options/options.h"

/* Runs the chosen command for the app. `arguments` are passed on to the copy, if one is needed. */
int command_for_app(struct options *options, char *const *arguments, struct error *error);
