/*
 * Steps on arm64 that no table describes. A function that calls others saves the frame pointer and
 * its return address as a record, somewhere in its frame; so after such a step SP is not known.
 * Each gives -ENODATA if the copy ran out.
 */
#ifndef UNWIND_FRAME_RECORDS_H
#define UNWIND_FRAME_RECORDS_H

#include "unwind/unwind.h"

int records_step(const struct step *step, struct registers *registers);
/* From the signal trampoline into the code that was interrupted. */
int records_step_signal(const struct step *step, struct registers *registers);

/* These two are for when only SP and PC were read from /proc. This sets the frame pointer. */
void records_find_frame(const struct step *step, struct registers *registers);
/* From a leaf to its caller's caller. *caller is the start of the function between, or 0. */
int records_skip_caller(const struct step *step, const struct rule *rule,
			struct registers *registers, uint64_t *caller);

#endif
