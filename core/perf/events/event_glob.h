/* Finds the events whose names match a glob. [one thread at a time] */
#pragma once

#include "base/error.h"

/* A glob with a colon is about tracepoints. Returns -EUSAGE if nothing matches. */
int event_glob_visit(const char *pattern, void (*visit)(void *user, const char *name), void *user,
		     struct error *error);
