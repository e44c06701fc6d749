/* This header has moved. */
#include "query/stacks/profile.h"
