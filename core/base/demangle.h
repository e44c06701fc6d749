/* Turns the symbol names of C++ and Rust into the names that their programmers wrote. */
#pragma once

/* Returns the readable name, which the caller frees, or NULL if `name` is not a mangled name. */
char *demangle(const char *name);
