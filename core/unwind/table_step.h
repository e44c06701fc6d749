/*
 * Takes a step by a simple rule from an unwind table. Nearly every stack frame is unwound this way.
 */
#ifndef UNWIND_TABLE_STEP_H
#define UNWIND_TABLE_STEP_H

#include "unwind/step.h"

step_method table_step;

#endif
