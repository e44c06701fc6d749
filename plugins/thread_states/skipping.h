/*
 * Follows the threads through a stretch in which the host skips their switches. The kernel's own
 * totals are read at both ends of the stretch and polled in between, so they stay exact.
 */
#pragma once

#include "threads.h"

/* Call at the start of a sampled stretch, when the thread's totals have just been polled. */
void skipping_note_lead(const struct threads *threads, struct thread *thread);
/* These take the three records about a skipped stretch, which lanetop/perf.h describes. */
void skipping_ahead(struct threads *threads);
void skipping_begin(struct threads *threads, int64_t time_ns);
void skipping_end(struct threads *threads, int64_t time_ns);
/* Polls all threads, and sets the time of the next poll. */
void skipping_poll(struct threads *threads, int64_t now_ns);
