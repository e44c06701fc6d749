/* Turns the JVM's Method structs into functions and lines, and remembers them. */
#pragma once

#include "runtimes/hotspot/layout.h"

struct vm_line {
	uint32_t index, line; /* the line starts at this index into the bytecode */
};

struct vm_method {
	struct managed_function *function;
	struct address_range bytecode;
	VEC(struct vm_line) lines;
	uint64_t identity;
	int64_t checked_ns;
};

/* A zeroed cache is empty. */
struct vm_methods {
	struct map by_address;
};

/* Returns NULL if no method lies at the address. The result is valid until the next call. */
const struct vm_method *vm_method_find(struct runtime *runtime, const struct vm_layout *layout,
				       struct vm_methods *methods, uint64_t address,
				       int64_t now_ns);
/* Returns 0 if the method has no lines. */
uint32_t vm_method_line(const struct vm_method *method, uint32_t index);
void vm_methods_free(struct vm_methods *methods);
