/* Puts the terminal back however lanetop ends: from a handler after a fault, and from a small
 * process after any other signal. */
#ifndef TUI_TERMINAL_GUARD_H
#define TUI_TERMINAL_GUARD_H

#include <termios.h>

/* Call with the terminal in the screen's mode. `reset` undoes what has been written to it. */
void guard_arm(int tty_fd, const struct termios *original, const char *reset);
void guard_disarm(void);

#endif
