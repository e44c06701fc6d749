/* This header has moved. */
#include "base/procfs.h"
