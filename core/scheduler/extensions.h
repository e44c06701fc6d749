/* The extensions, which offer parts of the core to plugins through the ABI. */
#pragma once

#include <lanetop/plugin.h>

/* Implements `extension` in struct lanetop_host. */
const void *extension_find(const struct lanetop_host *host, const char *id);
