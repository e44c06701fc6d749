/* Adds the source code of a program's shaders to a snapshot. */
#pragma once

#include "context.h"

void shaders_write(struct context *context, GLint program);
