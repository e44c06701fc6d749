/* The steps that only one architecture has. Each is in the file that is named after it. */
#pragma once

#include "unwind/step.h"

/*
 * Takes a step in 32-bit ARM code by its entry in .ARM.exidx. The entry describes only the body of
 * a function, so extra checks are needed when a sample lands in a prologue or an epilogue.
 */
step_method arm_step;

/*
 * Takes the steps on arm64 that a table alone cannot. A function that calls others saves a frame
 * record: its caller's frame pointer, followed by its return address. The record may lie anywhere
 * in the frame, so the stack pointer is unknown after a step that follows one.
 */
step_method arm64_step;

/*
 * Takes a step on x86-64 by the frame pointer: out of generated code, and out of code whose
 * analysis gave no answer. A stack word is accepted as a return address only if the code that it
 * points to supports that.
 */
step_method x86_64_step;
