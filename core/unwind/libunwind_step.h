/* Takes a step with libunwind, for a stack frame whose unwind entry fits no simple rule. */
#pragma once

#include "unwind/step.h"

/* Makes the value for step.libunwind. Returns NULL if memory ran out. */
struct unw_addr_space *libunwind_open(void);
void libunwind_close(struct unw_addr_space *libunwind);

step_method libunwind_step;
