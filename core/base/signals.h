/* This header has moved. */
#include "base/process/signals.h"
