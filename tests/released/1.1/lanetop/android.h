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

/* The requests of `ask_shell`. */
#define LANETOP_SHELL_READ 0     /* gives as much of the file as fits */
#define LANETOP_SHELL_FIND 1     /* gives the paths that match a pattern, one on each line */
#define LANETOP_SHELL_EXISTS 2   /* gives no text */
#define LANETOP_SHELL_MAY_READ 3 /* gives no text */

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
	/*
	 * Under --app, lanetop runs as the app's user. This has the shell's user look at one of the
	 * machine's counters in /sys or /proc. It returns 0 or a negative errno, which is -EACCES
	 * without --app. Any thread may call it, even after the plugin has closed.
	 */
	int32_t (*ask_shell)(uint32_t request, const char *path, char *text, uint32_t text_bytes);
};

#ifdef __cplusplus
}
#endif

#endif
