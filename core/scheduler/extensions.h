/* The extensions, which offer parts of the core to plugins. [holds the scheduler's lock] */
#pragma once

#include "scheduler/run.h"

/* What the `host` argument of a plugin's calls stands for. */
struct host {
	struct lanetop_host table; /* comes first, so that host_of is only a cast */
	struct run *run;
	uint32_t source;     /* the string id of the plugin's name */
	struct error reason; /* why the plugin's current call fails */
	struct extensions *extensions;
};

/* Returns -ENOMEM if memory ran out. */
int extensions_open(struct host *host);
/* Releases everything that the plugin has got through the extensions. */
void extensions_close(struct host *host);
/* Implements `extension` in struct lanetop_host. */
const void *extensions_find(const struct lanetop_host *host, const char *id);
/* Passes an event of the target to the plugin, if that watches tasks. */
void extensions_on_task(struct host *host, const struct target_event *event);

static inline struct host *host_of(const struct lanetop_host *table)
{
	return (struct host *)table;
}

static inline struct run *run_of(const struct lanetop_host *table)
{
	return host_of(table)->run;
}
