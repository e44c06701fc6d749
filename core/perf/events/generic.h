/*
 * The kernel's own events, which have the same numbers on every machine. libpfm4 has these too, but
 * its newer versions know no event at all where the list of PMUs is hidden, as on a retail phone.
 */
#pragma once

#include "base/util.h"

/* Takes a name as perf writes it. Returns false if it is not one of these events. */
bool generic_event_find(const char *name, uint32_t *type, uint64_t *config);
