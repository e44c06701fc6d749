/* This header has moved. */
#include "base/process/home.h"
