/* Replaced by common/tracepoint.h. */
#include "common/tracepoint.h"

#define read_field tracepoint_read_field
