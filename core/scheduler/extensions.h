/* The extensions, which offer parts of the core to plugins through the ABI. */
#ifndef SCHEDULER_EXTENSIONS_H
#define SCHEDULER_EXTENSIONS_H

#include <lanetop/plugin.h>

/* Implements `extension` in struct lanetop_host. */
const void *extension_find(const struct lanetop_host *host, const char *id);

#endif
