/*
 * Unwinds 32-bit ARM code by .ARM.exidx, which is all that a released library has. It describes a
 * function's body, and not its first and last instructions.
 */
#ifndef UNWIND_EXIDX_H
#define UNWIND_EXIDX_H

#include "unwind/unwind.h"

bool exidx_covers(const struct image *image, uint64_t address);
/* -ENODATA if the copy ran out. */
int exidx_step(const struct step *step, struct registers *registers, bool *signal_frame);

#endif
