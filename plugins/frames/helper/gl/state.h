/* Adds the settings of GL's pipeline at a draw to a snapshot. */
#pragma once

#include "context.h"

void state_write(struct context *context);
