/* Finds the instructions by which a function ends. [collector] */
#pragma once

#include "probes/files.h"
#include "probes/sites.h"

/*
 * A function, or a part of one that the compiler has moved away. The addresses are link-time ones.
 */
struct code_range {
	struct probe_file *file;
	uint64_t start, end;
};

/*
 * Adds the function's entry and exits. With `follows`, a jump to another function adds the exits of
 * that one. Returns false if some bytes may not be instructions, since a probe in the wrong place
 * would damage the program.
 */
bool exits_add(struct probe_files *files, struct code_range function, bool follows,
	       site_list *sites);
/* Adds the places at which C++ exceptions are caught. */
void exits_add_catches(struct probe_files *files, site_list *sites);
