/* The "launch" extension. It reads and changes the environment of a command before it runs. */
#ifndef LANETOP_LAUNCH_H
#define LANETOP_LAUNCH_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_LAUNCH "launch"

struct lanetop_launch {
	uint32_t size;
	uint32_t reserved;
	/*
	 * Returns a variable's value, which is valid until the next call, or NULL if it is not set.
	 */
	const char *(*variable)(const struct lanetop_host *host, const char *name);
	/*
	 * Returns -ESRCH if lanetop attached to its target, or if the command is already running.
	 */
	int32_t (*set_variable)(const struct lanetop_host *host, const char *name,
				const char *value);
};

#ifdef __cplusplus
}
#endif

#endif
