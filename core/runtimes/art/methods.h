/* Gives a Java method the same function, whether it is interpreted or compiled. */
#pragma once

#include "runtimes/runtime.h"

/* The name is like "com.example.Game.draw", and may have a signature around it. */
struct managed_function *art_method_named(struct runtime *runtime, const char *name);
