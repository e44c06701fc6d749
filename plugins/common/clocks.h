/* Replaced by base/system.h. */
#include "base/system.h"

#define monotonic_ns clock_now_ns
#define own_cpu_ns clock_thread_cpu_ns
