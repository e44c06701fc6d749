/* Takes a step by analysing the function's instructions, where no unwind table can take it. */
#pragma once

#include "unwind/step.h"

step_method analysis_step;
/* Does the same whatever the frame's rule is, for a table that is suspected of being wrong. */
step_method analysis_step_despite_table;
