/* Finds the system call in the stack that was read last. [holds the read lock] */
#pragma once

#include "query/stacks/stack_reader.h"

/* This can be true only if the stack has the kernel's frames. */
bool stack_is_in_system_call(const struct stack_reader *reader);
/*
 * The call is named by the outermost function of the C library, or else by the kernel's handler.
 * May give NULL.
 */
const struct named_frame *stack_system_call(const struct stack_reader *reader);
