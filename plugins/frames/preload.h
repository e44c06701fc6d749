/*
 * Makes a launched command load our graphics library, both with LD_PRELOAD and as a Vulkan layer.
 */
#pragma once

#include "common/host.h"

/* Sets the command's environment variables. If that cannot work, the user gets a note. */
void preload_offer(const struct lanetop_host *host);
