/*
 * Takes a step on x86-64 by the frame pointer: out of generated code, and out of code whose
 * analysis gave no answer. A stack word is accepted as a return address only if the code that it
 * points to supports that.
 */
#pragma once

#include "unwind/step.h"

step_method x86_64_step;
