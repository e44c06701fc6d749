/* The kernel's trace events, which mean the same in ftrace's text and in Perfetto's messages. */
#pragma once

#include "import/timeline/timeline.h"

/* Where and when an event happened. */
struct kernel_origin {
	struct timeline *timeline;
	int64_t time_ns;
	int16_t cpu;
	int32_t tid; /* the thread that was running, or NO_TID */
	bool is_in_interrupt;
};

struct kernel_task {
	int32_t tid; /* NO_TID if the trace does not say */
	int64_t priority;
	const char *name;
};

/* `state` holds the kernel's bits, as the field prev_state does. */
void kernel_switch(struct kernel_origin at, struct kernel_task previous, uint64_t state,
		   struct kernel_task next);
/* The type is that of one of the three wake-ups. */
void kernel_wake_up(struct kernel_origin at, enum event_type type, struct kernel_task woken);
/* `clone_flags` is negative if the event has none. */
void kernel_birth(struct kernel_origin at, struct kernel_task born, int64_t clone_flags);
void kernel_exit(struct kernel_origin at, int32_t tid);
/* Takes what was written to trace_marker. */
void kernel_marker(struct kernel_origin at, const char *text);
void kernel_cpu_frequency(struct kernel_origin at, int64_t cpu, double khz);
void kernel_gpu_frequency(struct kernel_origin at, int64_t gpu, double khz);
/* The pid is 0 for the whole machine. */
void kernel_gpu_memory(struct kernel_origin at, int32_t pid, double size_bytes);
/* Says that events of some CPU are missing from `from_ns` until now. */
void kernel_loss(struct kernel_origin at, int64_t from_ns, uint64_t count);
