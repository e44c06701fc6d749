/* Takes one unwinding step with libunwind, for a frame that fits no simple rule. */
#ifndef UNWIND_STEPPER_H
#define UNWIND_STEPPER_H

#include "unwind/unwind.h"

int stepper_new(const struct arch *arch, struct stepper **out);
void stepper_free(struct stepper *stepper);

/* `address` is where the frame's offset lies in the process. -ENODATA if the copy ran out. */
int stepper_step(struct stepper *stepper, const struct frame *frame, uint64_t address,
		 const struct memory *memory, struct registers *registers);

#endif
