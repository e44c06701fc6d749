/* Finds the processes of an Android app. */
#pragma once

#include "target/target.h"

/* Makes the app the target, and returns once it runs. */
int app_await(struct target *target, const struct target_options *options, struct error *error);
/*
 * Adds the app's processes that are not known yet to the target's roots, for target_start. Returns
 * whether there are any roots.
 */
bool app_find(struct target *target);
