/* Offers the thread-state machine to plugins. */
#ifndef SCHEDULER_THREAD_STATE_EXTENSION_H
#define SCHEDULER_THREAD_STATE_EXTENSION_H

#include <lanetop/thread_state.h>

extern const struct lanetop_thread_state thread_state_extension;

#endif
