/* Starts a command, and holds it just before its exec until the events are open. */
#ifndef TARGET_LAUNCH_H
#define TARGET_LAUNCH_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct launch_options {
	char *const *argv, *const *environment;
	int stdout_fd, stderr_fd; /* -1 to share ours */
	bool background;          /* its own process group, and no terminal for stdin */
};

struct launch {
	pid_t pid; /* 0 if nothing was launched */
	const char *command;
	char *const *environment;
	struct buffer added; /* to that: each "NAME=value" ends in NUL, and the last one wins */
	int gate_fd;         /* open while the command is held */
	bool background;
	bool exited;
	int status; /* as a shell would give it */
};

/* Call before starting threads or changing limits and signal handlers, which it would inherit. */
int launch_hold(struct launch *launch, const struct launch_options *options, struct error *error);
const char *launch_variable(const struct launch *launch, const char *name);
/* -ESRCH unless it is held. */
int launch_set_variable(struct launch *launch, const char *name, const char *value);
/* Lets it exec. If that fails, `status` is 126 or 127. */
int launch_release(struct launch *launch, struct error *error);
/* Whether it has exited. Does not block. */
bool launch_poll(struct launch *launch);
void launch_signal(const struct launch *launch, int signal);
/* Ends a command that is still held. */
void launch_close(struct launch *launch);

static inline bool launch_is_held(const struct launch *launch)
{
	return launch->pid && launch->gate_fd >= 0;
}

#endif
