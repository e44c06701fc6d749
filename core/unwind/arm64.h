/*
 * Takes the steps on arm64 that a table alone cannot. A function that calls others saves a frame
 * record: its caller's frame pointer, followed by its return address. The record may lie anywhere
 * in the frame, so the stack pointer is unknown after a step that follows one.
 */
#pragma once

#include "unwind/step.h"

step_method arm64_step;
