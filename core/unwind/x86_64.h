/*
 * Takes the steps on x86-64 that a table alone cannot: out of generated code, assembly and start-up
 * code by the frame pointer, and out of a function whose frame pointer was not captured. A stack
 * word is accepted as a return address only if the code that it points to supports that.
 */
#pragma once

#include "unwind/step.h"

step_method x86_64_step;
