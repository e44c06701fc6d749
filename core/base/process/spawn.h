/* Runs another program, found on PATH. [any thread] */
#pragma once

#include "base/buffer.h"

#define SPAWN_NOT_FOUND 127

/* Starts the program. Returns its pid, or a negative errno. */
pid_t spawn(const char *const *words, int stdout_fd, int stderr_fd);
/* The remaining functions return an exit status in the form that a shell uses. */
int spawn_status(int wait_status);
int spawn_wait(pid_t pid);
/* Runs the program to its end, and appends everything that it prints. */
int spawn_ask(const char *const *words, struct buffer *answer);
