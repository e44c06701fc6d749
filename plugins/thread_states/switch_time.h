/*
 * Measures the CPU time that the kernel charges a thread outside its running slices.
 *
 * A slice begins when a context switch is over. The kernel begins to charge the thread earlier:
 * when the scheduler starts to look for it, or even at the wake-up if the CPU was idle. In a
 * virtual machine that is several microseconds for each switch.
 */
#pragma once

#include "common/host.h"

/* Some switches to one thread. */
struct switch_count {
	int64_t switches;
	/* For how long the CPU had run no thread of the target. Switching time lies in these gaps.
	 */
	int64_t gaps_ns;
};

/* One thread's measurement. Zero it, and set `task`. */
struct switch_time {
	uint32_t task, track;

	/* These follow the records. */
	int64_t switches, ran_ns;
	int64_t running_since_ns; /* 0 while the thread is off its CPU */

	/* The records lag behind /proc, so a reading waits here until they reach its time. */
	int64_t read_at_ns, read_ns;
	int64_t switches_at_read;

	/* The last usable reading, less the slices up to it. */
	bool has_baseline;
	int64_t baseline_ns, baseline_at_ns;

	int64_t measured_ns, measured_switches; /* the sums between usable readings */
	/* The total up to the last usable reading, and the switches that it does not include. */
	int64_t settled_ns;
	struct switch_count unsettled;
	struct switch_count since_baseline;
	int64_t emitted_ns, emitted_at_ns;
};

/* Call for a thread that has just been created, and so has used no CPU time. */
void switch_time_begin(struct switch_time *time);
/* Call for each switch record. `gap_ns` is the time since a thread of the target left that CPU. */
void switch_time_on_switch_in(struct switch_time *time, int64_t time_ns, int64_t gap_ns);
void switch_time_on_switch_out(struct switch_time *time, int64_t time_ns);
/* Call if records of the thread may be missing. */
void switch_time_forget(struct switch_time *time);
/* Reads the kernel's figure, if the thread has switched often enough since the last reading. */
void switch_time_read(struct switch_time *time, const struct lanetop_host *host,
		      const struct lanetop_tasks *tasks);
/* Emits the total, when the records have reached `time_ns`. */
void switch_time_emit(struct switch_time *time, const struct lanetop_host *host, int64_t time_ns);
/* The same while more records will follow. It may leave the newest switches for a later call. */
void switch_time_update(struct switch_time *time, const struct lanetop_host *host, int64_t time_ns);
