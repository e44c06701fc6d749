/* Names the function that a PLT stub or a call leads to, from a file's relocations. */
#pragma once

#include "binary/symbols.h"

/* These return NULL if the file does not tell. A name lasts as long as the image and the symbols.
 */
const char *relocations_name_stub(const struct image *image, const struct symbols *functions,
				  uint64_t address);
/*
 * Names the function that the loader puts into a slot. A function that is chosen at run time (an
 * IFUNC) gets the name of the resolver that chooses it.
 */
const char *relocations_name_slot(const struct image *image, const struct symbols *functions,
				  uint64_t slot);
/* A call within the file has a relocation only if the file was linked with --emit-relocs. */
const char *relocations_name_callee(const struct image *image, const struct symbols *functions,
				    uint64_t return_address);
