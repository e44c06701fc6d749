/* Turns a decoded sample into what the unwinder takes, for live rings and files. [any thread] */
#pragma once

#include "perf/decode/record.h"
#include "unwind/stacks.h"

/* What must be known about a sample's source, apart from the event's attributes. */
struct sample_source {
	const struct arch *machine; /* the kernel's architecture, or NULL if it is not supported */
	bool is_unwound;            /* the recorder has unwound the stacks into call chains */
	bool adds_kernel_leaf; /* a sample in the kernel gets a stack frame even without a chain */
};

/*
 * Sets the user registers of a sample that has them. Returns the architecture of the sampled
 * process, or NULL if the machine's is not supported.
 */
const struct arch *sample_registers(const struct sample *sample, const struct perf_event_attr *attr,
				    const struct arch *machine, struct registers *registers);
/* Gives the stack pointer of a sample of this machine that has all registers, or else 0. */
uint64_t sample_stack_pointer(const struct sample *sample);
/* Fills in a capture whose other members are zero, apart from its process and its time. */
void sample_capture(const struct sample *sample, const struct perf_event_attr *attr,
		    struct sample_source source, struct capture *capture);
