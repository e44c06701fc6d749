/* Finds the C library's own dlsym. Our library replaces dlsym, so it cannot simply call it. */
#pragma once

#include <stdbool.h>

typedef void *symbol_finder(void *library, const char *name);

/* These run before a sanitiser has started, so they call nothing that a sanitiser intercepts. */
symbol_finder *loader_dlsym(void);
bool is_same_text(const char *a, const char *b);
