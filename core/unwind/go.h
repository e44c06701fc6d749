/* Unwinds Go's code, including the functions with which its runtime switches stacks. */
#pragma once

#include "unwind/step.h"

/* For a frame whose rule has a go_role. If this method fails, no other one can do better. */
step_method go_step;
