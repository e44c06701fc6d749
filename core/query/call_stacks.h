/* This header has moved. */
#include "query/stacks/stack_reader.h"
