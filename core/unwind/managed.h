/* Finds a process's managed runtime, and puts the runtime's frames into its stacks. [collector] */
#pragma once

#include "runtimes/runtimes.h"
#include "unwind/space.h"
#include "unwind/step.h"

/* Looks for a runtime among all of the space's modules, or only for one that generates code. */
void managed_search(struct space *space, bool only_with_jit);
/* Takes each frame's module. Returns whether that has given the space a runtime. */
bool managed_find(struct space *space, const struct arch *arch, struct module *module);
/* Opens the space's runtime. Returns NULL on success, or else a sentence that says why not. */
const char *managed_open(struct space *space);

/* Gives the stack frame that stands for a managed one. */
struct stack_frame managed_stack_frame(struct modules *modules, struct managed_frame frame);
