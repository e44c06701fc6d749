/* The "android" extension, which other systems lack: what only the shell's user may ask. */
#ifndef LANETOP_ANDROID_H
#define LANETOP_ANDROID_H

#include <lanetop/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LANETOP_EXTENSION_ANDROID "android"

struct lanetop_android {
	uint32_t size;
	uint32_t reserved;
	/*
	 * What `dumpsys SurfaceFlinger` prints with --latency for a layer, or with --list for "".
	 * It gives -EAGAIN until that is there. The text is valid until the next call.
	 */
	int32_t (*surface_flinger)(const struct lanetop_host *host, const char *layer,
				   const char **text);
};

#ifdef __cplusplus
}
#endif

#endif
