/* This header has moved. */
#include "views/diff/diff.h"
