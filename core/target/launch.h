/* Starts a command, and holds it just before its exec until the perf events are open. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct launch_options {
	char *const *argv, *const *environment;
	int stdout_fd, stderr_fd; /* -1 to use lanetop's own */
	bool background;          /* it gets its own process group, and no terminal as stdin */
};

struct launch {
	pid_t pid; /* 0 if nothing was launched */
	const char *command;
	char *const *environment;
	char *added; /* further variables, in the form of envz(3) */
	size_t added_bytes;
	int gate_fd; /* a socket to the child, open while the command is held */
	bool background;
	bool exited;
	int status; /* the exit status, as a shell would give it */
};

/*
 * Call this before lanetop starts threads, or changes limits or signal handlers, because the
 * command would inherit those changes.
 */
int launch_hold(struct launch *launch, const struct launch_options *options, struct error *error);
/* Returns the value that the command gets for an environment variable, or NULL. */
const char *launch_variable(const struct launch *launch, const char *name);
/* Opens the file that the command will run. Returns a descriptor, or a negative errno. */
int launch_open_command(const struct launch *launch);
/* Returns -ESRCH unless the command is still held. */
int launch_set_variable(struct launch *launch, const char *name, const char *value);
/* Lets the command call exec. If that fails, `status` is 126 or 127. */
int launch_release(struct launch *launch, struct error *error);
/* Returns whether the command has exited. Does not block. */
bool launch_poll(struct launch *launch);
void launch_signal(const struct launch *launch, int signal);
/* Kills the command if it is still held. */
void launch_close(struct launch *launch);

static inline bool launch_is_held(const struct launch *launch)
{
	return launch->pid && launch->gate_fd >= 0;
}
