/* Turns signals into flags and a readable descriptor, for the main thread's loop. */
#pragma once

#include <signal.h>

enum signal_sender {
	SIGNAL_NONE,
	SIGNAL_FROM_TERMINAL,
	SIGNAL_FROM_PROCESS
};

void signals_catch(int signal);
/* Returns a descriptor that becomes readable when a signal is caught. wakeup_clear resets it. */
int signals_fd(void);
/* Returns who has sent the signal since the previous call, or SIGNAL_NONE. */
enum signal_sender signals_take(int signal);
