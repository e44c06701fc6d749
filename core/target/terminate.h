/* Ends a command that lanetop has launched. An attached process is never signalled. */
#pragma once

#include "target/target.h"

/*
 * Sends SIGTERM to the command and its descendants, and after 2 seconds SIGKILL. Blocks meanwhile.
 */
void target_terminate(struct target *target);
