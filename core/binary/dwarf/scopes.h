/*
 * Finds the function and the inlined calls that cover an address. libdw's own lookups by address
 * are slow, need a section (.debug_aranges) that clang leaves out, and miss the outer ones of
 * nested inlined calls. So each scope gets a list of what lies inside it, when it is first needed.
 */
#pragma once

#include "base/map.h"
#include "binary/dwarf/budget.h"
#include "binary/dwarf_file.h"

/* The entries of one compilation unit. */
struct unit_tree {
	Dwarf_Die root;
	/* These are set for a split unit, whose skeleton libdw does not know of. */
	uint64_t base_address;
	struct dwarf_contents range_lists;
};

struct range {
	uint64_t start, end;
	Dwarf_Die die;
};
typedef VEC(struct range) range_list;

/* Set the budget, and zero the rest. */
struct scopes {
	struct budget *budget;
	bool met_damage;
	struct map lists; /* an entry's address in memory -> the range_list of its inner scopes */
};

/* Returns the function of a unit that covers the address, or NULL. */
Dwarf_Die *scopes_find_function(struct scopes *scopes, struct unit_tree *tree, uint64_t address);
/* Returns the inlined call that lies directly inside a function or an inlined call, or NULL. */
Dwarf_Die *scopes_find_inlined(struct scopes *scopes, struct unit_tree *tree, Dwarf_Die *outer,
			       uint64_t address);
/* Returns the name of what a function calls just before an address, or NULL if it is not known. */
const char *scopes_find_callee(struct scopes *scopes, Dwarf_Die *function, uint64_t return_address);
/* Adds the hash_text of the name of each function that a unit defines, with or without its code. */
void scopes_add_definitions(struct scopes *scopes, Dwarf_Die *root, struct map *names);
void scopes_free(struct scopes *scopes);

/* Appends the ranges of an entry's code. */
void scopes_add_ranges(struct scopes *scopes, const struct unit_tree *tree, Dwarf_Die *die,
		       range_list *list);
void ranges_sort(range_list *list);
/* The list must be sorted. Returns NULL if no range covers the address. */
Dwarf_Die *ranges_find(const range_list *list, uint64_t address);

/* Returns the mangled name of a function or an inlined call, or else its plain name, or NULL. */
const char *scope_name(Dwarf_Die *die);
