/*
 * The "android" extension. It exists only on Android, and gives a plugin information that only the
 * user of `adb shell` may ask for.
 */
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
	 * Gives what `dumpsys SurfaceFlinger --latency` prints for a layer. If `layer` is "", it
	 * gives what --list prints instead. It returns -EAGAIN until the answer has arrived. The
	 * text is valid until the next call.
	 */
	int32_t (*surface_flinger)(const struct lanetop_host *host, const char *layer,
				   const char **text);
};

#ifdef __cplusplus
}
#endif

#endif
