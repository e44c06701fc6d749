/*
 * Finds out which tasks outside the target took its CPUs. That needs a tracepoint on whole CPUs,
 * which slows down every program's context switches. So the tracepoint is open only while the
 * target's threads wait long for a CPU.
 */
#pragma once

#include "common/host.h"

struct other_tasks;

/* Returns NULL if memory ran out. */
struct other_tasks *other_tasks_new(const struct lanetop_host *host);
void other_tasks_free(struct other_tasks *others);
/* Notes that a thread of the target has waited for a CPU. */
void other_tasks_note_wait(struct other_tasks *others, int64_t from_ns, int64_t to_ns);
/* Opens or closes the tracepoint, when the records have reached `time_ns`. */
void other_tasks_adjust(struct other_tasks *others, int64_t time_ns);
/* Call if records may be missing. */
void other_tasks_forget(struct other_tasks *others);
