/*
 * Recognises the code that a signal handler returns to, by its bytes. Many C libraries have no
 * unwind entry for it. The kernel has saved the interrupted registers on the stack there.
 */
#pragma once

#include "binary/image.h"

/*
 * If the address is in such code, or is the byte before it, gives the distance from the stack
 * pointer to the saved registers. Otherwise gives -1.
 */
int32_t signal_return_context(const struct image *image, uint64_t address);

#define SAVED_PC ARCH_REGISTERS
/* Gives the DWARF number of each saved word, or NO_REGISTER. The list ends with SAVED_PC. */
const uint8_t *signal_return_order(const struct arch *arch);
