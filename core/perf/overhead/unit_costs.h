/*
 * Measures what perf events cost on this machine, by opening two of them on the calling thread.
 * The costs differ fourfold between machines, mostly with virtualisation and the kernel's
 * mitigations. The measurement takes about 2 ms.
 */
#pragma once

struct unit_costs {
	double record_ns;    /* to write one small record into a ring, with warm caches */
	double interrupt_ns; /* to interrupt a thread for one sample without a stack */
};

/* A cost that cannot be measured gets a value that is usual in a virtual machine. */
struct unit_costs unit_costs_measure(void);
