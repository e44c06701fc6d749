/* This header has moved. */
#include "base/process/spawn.h"
