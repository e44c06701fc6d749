/*
 * The thread-state machine. It turns typed scheduling events into the slices of each thread and of
 * each CPU, whether the events come from a plugin or from an imported file. lanetop/thread_state.h
 * describes the events and these functions. [one thread at a time]
 */
#pragma once

#include <lanetop/thread_state.h>

#include "ingest/tracks.h"

/* The machine declares its tracks for `source`. Returns NULL if memory ran out. */
struct lanetop_state_machine *thread_state_new(struct tracks *tracks, uint32_t source,
					       uint32_t estimated, uint32_t cpus);
void thread_state_free(struct lanetop_state_machine *machine);
/* Takes constant time, except for LOSS and FLUSH, which visit every thread. */
void thread_state_submit(struct lanetop_state_machine *machine,
			 const struct lanetop_thread_event *event);
const struct lanetop_thread_slice *thread_state_slice(const struct lanetop_state_machine *machine,
						      uint32_t task);
