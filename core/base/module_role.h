/* What a module is to a managed runtime. Recordings store these numbers; see docs/format.md. */
#pragma once

#include "base/util.h"

enum module_role {
	MODULE_ROLE_NATIVE,
	/* The runtime's own code: an interpreter, a virtual machine or stubs. */
	MODULE_ROLE_RUNTIME,
	MODULE_ROLE_SOURCE, /* a source file of managed code */
	/* Code that another tool has named. Its source file stands in place of its build id. */
	MODULE_ROLE_NAMED
};

/* Whether managed_offset makes the module's offsets. If so, they are no places in a file. */
static inline bool module_role_has_lines(enum module_role role)
{
	return role == MODULE_ROLE_SOURCE || role == MODULE_ROLE_NAMED;
}

#define MANAGED_INLINED_BIT ((uint64_t)1 << 31)

static inline uint64_t managed_offset(uint32_t function, uint32_t line, bool is_inlined)
{
	return pair_key(function, line < MANAGED_INLINED_BIT ? line : 0) |
	       (is_inlined ? MANAGED_INLINED_BIT : 0);
}

static inline uint32_t managed_offset_function(uint64_t offset)
{
	return (uint32_t)(offset >> 32);
}

static inline int managed_offset_line(uint64_t offset)
{
	return (int)(offset & (MANAGED_INLINED_BIT - 1));
}
