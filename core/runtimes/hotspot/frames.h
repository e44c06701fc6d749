/* Takes one step through a stack frame of the JVM's generated code. */
#pragma once

#include "runtimes/hotspot/blobs.h"

/* What the steps know of one JVM. */
struct vm_code {
	struct runtime *runtime;
	const struct vm_layout *layout;
	uint64_t call_stub_return; /* to here returns a Java method that native code has called */
	struct blobs blobs;
	struct vm_methods methods;
	int64_t now_ns; /* set at each step */
};

/* Works as runtime_type.step describes. */
int vm_step(struct vm_code *code, struct runtime_step *step);
