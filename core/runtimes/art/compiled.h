/* The methods that ART's JIT has compiled. */
#pragma once

#include "runtimes/art/debug_list.h"

/* Gives a list that still has to be opened. */
struct debug_list compiled_list(void);
/* Names the step's code, and gives it the unwind table. Returns false if no entry covers it. */
bool compiled_find(struct runtime *runtime, struct debug_list *list, struct runtime_step *step);
