/* Runs another program, found on PATH. [any thread] */
#ifndef BASE_PROCESS_SPAWN_H
#define BASE_PROCESS_SPAWN_H

#include <sys/types.h>

#include "base/buffer.h"

#define SPAWN_NOT_FOUND 127

/* Its pid, or a negative errno. */
pid_t spawn(const char *const *words, int stdout_fd, int stderr_fd);
/* These give an exit status as a shell does. */
int spawn_status(int wait_status);
int spawn_wait(pid_t pid);
/* Appends all that it prints. */
int spawn_ask(const char *const *words, struct buffer *answer);

#endif
