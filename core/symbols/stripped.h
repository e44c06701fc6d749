/* Works out how the user can get the names of a stripped module's functions. [any thread] */
#pragma once

#include "symbols/functions.h"

/*
 * Appends a sentence for the user, or nothing if the module's files have a symbol table or DWARF.
 * `pid` is a live process under whose root folder the module may lie, or 0. This reads the lists of
 * the installed packages, which takes some tens of milliseconds.
 */
void stripped_advise(const struct functions *functions, const struct symbol_paths *paths,
		     int32_t pid, const char *path, const char *id, struct buffer *out);
