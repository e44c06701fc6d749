/* The places at which one tracepoint fires. [collector] */
#pragma once

#include <lanetop/probes.h>

#include "base/map.h"
#include "binary/image.h"
#include "tracefs/uprobes.h"

typedef GROUPS(struct uprobe) site_list;

/* Gives the `place` of a struct lanetop_probe. The list must not be empty. */
uint64_t sites_place(const site_list *sites);

/*
 * Adds LANETOP_SITE_ bits to the place at a link-time address. `semaphore` is such an address too,
 * or 0. Returns false if the file has no such address, or if memory ran out.
 */
bool sites_add(site_list *sites, const struct image *image, uint64_t address, uint64_t semaphore,
	       unsigned bits);
