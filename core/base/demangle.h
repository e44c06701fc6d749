#ifndef BASE_DEMANGLE_H
#define BASE_DEMANGLE_H

/* The readable form of a C++ or Rust name, for the caller to free; NULL for any other name. */
char *demangle(const char *name);

#endif
