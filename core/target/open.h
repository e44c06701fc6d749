/* Makes a target from what the user has asked to profile. */
#pragma once

#include "target/target.h"

/*
 * Launches the command and holds it before its exec, or else checks what is to be attached to. For
 * an app, waits until the app runs. The caller closes *out.
 */
int target_open(const struct target_options *options, struct target **out, struct error *error);
