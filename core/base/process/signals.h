/* Turns signals into flags and a readable descriptor, for the main thread's loop. */
#ifndef BASE_PROCESS_SIGNALS_H
#define BASE_PROCESS_SIGNALS_H

#include <signal.h>

enum signal_sender {
	SIGNAL_NONE,
	SIGNAL_FROM_TERMINAL,
	SIGNAL_FROM_PROCESS
};

void signals_catch(int signal);
/* Readable after any caught signal; clear it with wakeup_clear. */
int signals_fd(void);
/* Who sent the signal since this was last asked, if anyone. */
enum signal_sender signals_take(int signal);

#endif
