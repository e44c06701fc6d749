/* The methods of the dex files that ART has opened. */
#pragma once

#include "runtimes/art/debug_list.h"

/* Gives a list that still has to be opened. */
struct debug_list dex_list(void);
/* Names the method whose bytecode the step runs. Returns false if no dex file has it. */
bool dex_find(struct runtime *runtime, struct debug_list *list, struct runtime_step *step);
