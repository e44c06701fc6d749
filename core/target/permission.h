/* What the kernel lets us do, and how the user can allow more. */
#ifndef TARGET_PERMISSION_H
#define TARGET_PERMISSION_H

#include <stdbool.h>

#include "base/error.h"

enum permission {
	PERMIT_EVENTS,
	PERMIT_KERNEL,
	PERMIT_TRACEPOINTS
};

/* kernel.perf_event_paranoid, or PARANOID_UNKNOWN if the kernel has no perf events. */
#define PARANOID_UNKNOWN 99
int permission_paranoid(void);
bool permission_has_capability(int capability);

/* Words a refusal with errno `reason` as "why; remedy". */
void permission_explain(enum permission wanted, int reason, struct error *error);

/* Raises the soft limits on descriptors and locked memory to the hard ones. */
void permission_raise_limits(void);

#endif
