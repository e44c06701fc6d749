/* Adds the source code of a program's shaders to a snapshot. */
#ifndef HELPER_SHADERS_H
#define HELPER_SHADERS_H

#include "context.h"

void shaders_write(struct context *context, GLint program);

#endif
