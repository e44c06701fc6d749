/* Finds the C library's own dlsym. Our library replaces dlsym, so it cannot simply call it. */
#ifndef HELPER_LOADER_H
#define HELPER_LOADER_H

#include <stdbool.h>

typedef void *symbol_finder(void *library, const char *name);

/* These run before a sanitiser has started, so they call nothing that a sanitiser intercepts. */
symbol_finder *loader_dlsym(void);
bool is_same_text(const char *a, const char *b);

#endif
