/* After a fault: puts the terminal back, says whose code it was, and dies by the same signal. */
#ifndef BASE_PROCESS_CRASH_H
#define BASE_PROCESS_CRASH_H

/* Leaves alone the signals that are ignored or handled already. */
void crash_watch(void);
/* Runs a thread with a spare stack for the handler, in case its own overflows. */
void *crash_run_thread(void *(*run)(void *), void *argument);
/* `undo` must be safe in a signal handler. NULL takes it away. */
void crash_set_undo(void (*undo)(void));
/* The shared object that holds the address is this plugin's. [one thread] */
void crash_add_plugin(const char *name, const void *address);

#endif
