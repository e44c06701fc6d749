/* The "launch" extension: the environment of a command that lanetop is about to run. */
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
	/* NULL if it is not set. Valid until the next call. */
	const char *(*variable)(const struct lanetop_host *host, const char *name);
	/* -ESRCH if lanetop has attached, or the command runs already. */
	int32_t (*set_variable)(const struct lanetop_host *host, const char *name,
				const char *value);
};

#ifdef __cplusplus
}
#endif

#endif
