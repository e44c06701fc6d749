/*
 * Translates the records of a perf.data into events of the thread-state machine. Switch records say
 * when a thread ran. The scheduler's tracepoints add the kind of each sleep, its stack and its
 * wake-up. If there are no switch records, the tracepoints take their place.
 */
#pragma once

#include "import/common/importer.h"
#include "import/perf/perf_file.h"

struct scheduling;

/*
 * Gives the importer a state machine if the file has switches, and notes what the file lacks. Free
 * the result with free(). Returns NULL if memory ran out.
 */
struct scheduling *scheduling_new(struct importer *importer, const struct perf_file *file);
/* Call for any proof that a thread is running, such as its exec. */
void scheduling_see_running(struct scheduling *scheduling, const struct thread *thread,
			    int32_t cpu);
void scheduling_on_switch(struct scheduling *scheduling, const struct timed_record *record);
/* Call for every sample. `thread` may be NULL, and `stack` is 0 unless it has callers. */
void scheduling_on_sample(struct scheduling *scheduling, const struct timed_record *record,
			  struct thread *thread, struct bytes raw, uint32_t stack);
