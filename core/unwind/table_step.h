/*
 * Takes a step by a simple rule from an unwind table. Nearly every stack frame is unwound this way.
 */
#pragma once

#include "unwind/step.h"

step_method table_step;
