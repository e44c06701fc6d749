/* What the kernel permits lanetop to do, and how the user can permit more. [any thread] */
#pragma once

#include "base/error.h"

enum permission {
	PERMIT_EVENTS,
	PERMIT_KERNEL,
	PERMIT_TRACEPOINTS
};

/* Returns kernel.perf_event_paranoid, or PARANOID_UNKNOWN if the kernel has no perf events. */
#define PARANOID_UNKNOWN 99
int permission_paranoid(void);
bool permission_has_capability(int capability);
/* Whether BPF programs for tracing may be loaded. A refused attempt can raise an audit alarm. */
bool permission_may_load_bpf(void);

/* Explains a refusal whose errno was `reason`, in the form "cause; remedy". */
void permission_explain(enum permission wanted, int reason, struct error *error);

/* Raises the soft limits on descriptors and locked memory to the hard ones. */
void permission_raise_limits(void);
