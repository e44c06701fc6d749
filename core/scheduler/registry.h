/* The list of plugin files that can be loaded. A file is opened only when it is asked for. */
#pragma once

#include <lanetop/plugin.h>

#include "base/error.h"
#include "base/vec.h"

struct plugin {
	char name[NAME_MAX + 1];
	bool tried;
	int status;
	struct error problem; /* why the plugin did not load */
	void *library;
	/* A copy in our version of the struct, whichever version the file has. */
	struct lanetop_plugin abi;
	VEC(struct lanetop_option) options;
	char path[];
};

struct registry {
	VEC(struct plugin *) plugins; /* sorted by name */
};

/* Adds the *.so files of a folder. If a name is in the registry already, the earlier file stays. */
int registry_scan(struct registry *registry, const char *folder);
void registry_free(struct registry *registry);

/* Loads the plugin on the first call. After a failure, `problem` has the reason and the remedy. */
int plugin_load(struct plugin *plugin);
