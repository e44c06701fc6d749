/*
 * Takes a step in 32-bit ARM code by its entry in .ARM.exidx. The entry describes only the body of
 * a function, so extra checks are needed when a sample lands in a prologue or an epilogue.
 */
#pragma once

#include "unwind/step.h"

step_method arm_step;
