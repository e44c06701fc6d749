/*
 * The managed functions that a run has met, in all its processes. A function is known by its name
 * and its file, and stays allocated until the run ends. [any thread]
 */
#pragma once

#include "base/buffer.h"

#define LONGEST_MANAGED_NAME 1024 /* in characters; a longer name is cut short */

struct managed_function {
	uint32_t id;
	const char *name, *file;
	bool is_runtime_own;   /* it is no part of the program, but a stub or an adapter */
	struct module *module; /* Only the collector uses this, for the module of the file. */
};

struct managed_functions;

/* Returns NULL if memory ran out. */
struct managed_functions *managed_functions_new(void);
void managed_functions_free(struct managed_functions *functions);
/* Finds or adds a function. Returns NULL if memory ran out, or if there are far too many. */
struct managed_function *managed_function_for(struct managed_functions *functions, const char *name,
					      const char *file, bool is_runtime_own);
const char *managed_function_name(struct managed_functions *functions, uint32_t id);

/* Appends characters that are each 1, 2 or 4 bytes wide, as UTF-8. */
void managed_name_add(struct buffer *out, const void *characters, size_t count, size_t width);
