/* Turns the symbol names of C++ and Rust into the names that their programmers wrote. */
#pragma once

#include "base/util.h"

static inline bool name_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/*
 * Returns the readable name, which the caller frees, or NULL if `name` is not a mangled name. What
 * lanetop adds to a name, such as "@plt", is kept, and a mangled name in that is demangled too.
 */
char *demangle(const char *name);
