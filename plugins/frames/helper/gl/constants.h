/* The names of GL's types, formats and settings. */
#pragma once

#include "hooks.h"

#define CONSTANT_BYTES 24

/* The name of a constant that we do not know is written into `room`. */
const char *name_of_constant(GLenum constant, char room[CONSTANT_BYTES]);
