/* Offers the thread-state machine to plugins. */
#pragma once

#include <lanetop/thread_state.h>

extern const struct lanetop_thread_state thread_state_extension;
