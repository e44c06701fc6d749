/*
 * With split DWARF, a program has only a skeleton of each compilation unit: its ranges and its line
 * table. The functions and inlined calls stay in a .dwo file, an object file or a .dwp package.
 * libdw never looks for those itself, since it opens whatever the skeleton names, even a pipe.
 */
#pragma once

#include "binary/dwarf/scopes.h"
#include "binary/dwarf/split_paths.h"

/* Set the first four members, which remain the caller's, and zero the rest. */
struct split_units {
	struct finder *finder;
	const struct debug_owner *owner;
	const struct dwarf_file *skeletons;
	struct budget *budget;
	struct map files; /* a file's device and inode -> struct split_file */
	VEC(struct dwarf_file *) opened;
	bool has_noted;
};

bool split_is_skeleton(Dwarf_Die *unit);
/*
 * Finds the split unit of a skeleton, and points the tree at it. If there is no usable one, leaves
 * the tree unchanged. The first such problem goes to the finder's notes.
 */
void split_units_open(struct split_units *units, Dwarf_Die *skeleton, struct unit_tree *tree);
void split_units_free(struct split_units *units);
