/* Says where the split DWARF of a module may be. Whether a file is the right one is not checked. */
#pragma once

#include "binary/finder.h"

/* The module to which some DWARF belongs. */
struct debug_owner {
	int32_t pid;
	const char *path;
	char found_at[PATH_MAX]; /* the path of the file that has the DWARF */
};

/*
 * Offers the paths at which a unit of split DWARF may be, until one is taken: first the module's
 * .dwp packages, and then the places for the file that the compiler wrote to `path`.
 */
bool split_paths_offer(struct finder *finder, const struct debug_owner *owner, const char *path,
		       finder_attempt *attempt, void *user);
