/*
 * Thread states from the kernel's switch records, which any user may have. Where they are
 * permitted, the scheduler's tracepoints add wake-ups and the kind of each sleep.
 */
#pragma once

#include "threads.h"

struct switches;

/* Opens the perf events. Returns NULL, with the reason in *refusal, if that fails. */
struct switches *switches_open(struct threads *threads, bool with_tracepoints,
			       const char **refusal);
void switches_close(struct switches *switches);
/* Samples /proc for the kinds of sleep. It is needed only without tracepoints. */
void switches_poll(struct switches *switches, int64_t now_ns);
/* Call when collection starts or resumes. */
void switches_resume(struct switches *switches, int64_t time_ns);
/*
 * Emits all slices, when the records have reached `time_ns`. With `is_last`, no further record will
 * come, so a thread whose state is still unknown is given the best guess.
 */
void switches_catch_up(struct switches *switches, int64_t time_ns, bool is_last);
