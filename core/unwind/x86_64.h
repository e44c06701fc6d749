/*
 * On x86-64, takes one step from code that no unwind table describes: JIT code, assembly, and
 * start-up code. A word counts as the return address only if the instructions round it bear that
 * out.
 */
#ifndef UNWIND_UNTABLED_H
#define UNWIND_UNTABLED_H

#include "unwind/unwind.h"

/* -ENODATA if the copy ran out. */
int untabled_step(const struct step *step, struct registers *registers);

/*
 * For a frame whose rule needs a frame pointer that is not known, as when only SP and PC were read
 * from /proc: works it out from the prologue, and checks that a return address lies above it.
 */
void untabled_find_frame(const struct step *step, const struct rule *rule,
			 struct registers *registers);

#endif
