/*
 * Unpacks "mini debug information": a small ELF file that Android and Fedora compress into the
 * .gnu_debugdata section of a stripped file. It holds symbols, and sometimes an unwind table.
 */
#pragma once

#include "binary/image.h"

/* Returns false if the section is damaged. Leaves *mini unchanged if there is no such section. */
bool mini_debug_open(const struct image *image, struct image **mini);
