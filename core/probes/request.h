/* One name that the user wants probed, and what the ways of finding it share. [collector] */
#pragma once

#include "base/error.h"
#include "probes/files.h"
#include "probes/sites.h"

/* The kernel takes about a tenth of a second to close each one. */
#define MOST_PROBES_OF_NAME 32

struct probe_request {
	struct uprobes *uprobes;
	struct probe_files files;
	void (*visit)(void *user, const struct lanetop_probe *probe);
	void *user;
	struct error *error;
};

/* Defines a tracepoint, and gives its name. */
static inline int probe_request_define(struct probe_request *request, const site_list *sites,
				       struct label *event)
{
	int err = uprobes_define(request->uprobes, sites->items, sites->count, event);
	return err ? error_set(request->error, -EACCES,
			       "the kernel refused the probe (%s); probes need Linux 5.4",
			       strerror(-err))
		   : 0;
}
