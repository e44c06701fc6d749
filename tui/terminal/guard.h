/*
 * Restores the terminal however lanetop ends. After a crash, the signal handler restores it. After
 * any other fatal signal, including SIGKILL, a small child process does.
 */
#pragma once

#include <termios.h>

/*
 * Call this while the terminal is in the screen's mode. `reset` holds the escape sequences that
 * switch the terminal back.
 */
void guard_arm(int tty_fd, const struct termios *original, const char *reset);
/* Call this once after each guard_arm, when the terminal has been restored. */
void guard_disarm(void);
