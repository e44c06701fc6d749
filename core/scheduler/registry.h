/* The plugin files that can be loaded. A file is opened only when its plugin is asked for. */
#ifndef SCHEDULER_REGISTRY_H
#define SCHEDULER_REGISTRY_H

#include <lanetop/plugin.h>

#include "base/error.h"
#include "base/vec.h"

struct plugin {
	char *name, *path;
	bool tried;
	int status;
	struct error problem; /* why it did not load */
	void *library;
	struct lanetop_plugin abi; /* as large as ours, whatever the file's size */
	VEC(struct lanetop_option) options;
};

struct registry {
	VEC(struct plugin *) plugins; /* by name */
};

/* Adds a folder's *.so files. Of two with one name, the first stays. */
int registry_scan(struct registry *registry, const char *folder);
void registry_free(struct registry *registry);

/* Loads it once; on failure `problem` has the reason and the remedy. */
int plugin_load(struct plugin *plugin);

#endif
