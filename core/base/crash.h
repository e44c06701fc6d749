/* This header has moved. */
#include "base/process/crash.h"
