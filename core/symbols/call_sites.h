/*
 * Tells which of the functions that share one piece of code was running, from the call that led
 * there. In both functions, the symbols must be loaded, and `lines` may be NULL.
 */
#pragma once

#include "symbols/functions.h"
#include "symbols/lines.h"

/* Returns the mangled name of the function that the call at an address leads to, or NULL. */
const char *call_sites_find_callee(struct functions *functions, struct lines *lines,
				   uint64_t address);

/* Debug information describes only one of the functions. This says how much of it can be trusted.
 */
struct doubts {
	bool about_lines, about_inlined;
};

/*
 * If the code at an address has several names, replaces `name` with the best one, and otherwise
 * leaves it. `called_as` is what call_sites_find_callee gave for the caller. `described` is the
 * function that the debug information has at the address. Both may be NULL.
 */
struct doubts call_sites_choose_name(struct functions *functions, struct lines *lines,
				     uint64_t address, const char *called_as, const char *described,
				     struct buffer *name);
