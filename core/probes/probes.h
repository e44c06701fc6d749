/* The entry to this folder, which implements lanetop/probes.h. [collector] */
#pragma once

#include "probes/request.h"

/* Set all of the request but its list of files, which is freed again before this returns. */
int probes_define(struct probe_request *request, const struct target *target, const char *name);
