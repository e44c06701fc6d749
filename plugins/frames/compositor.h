/*
 * Finds a game's frames on Android by asking the compositor. SurfaceFlinger reports when the last
 * 127 frames of a layer were shown.
 */
#pragma once

#include <lanetop/android.h>

#include "surfaces.h"

/* Set the first three members, and zero the others. */
struct compositor {
	const struct lanetop_host *host;
	const struct lanetop_android *android;
	const struct task_table *tasks;
	char layer[400];       /* the layer that is polled; empty while one is being chosen */
	char heard_layer[400]; /* the last layer that had frames, or "" */
	int32_t pid;           /* the process that owns the layer */
	unsigned tries;
	int64_t due_ns;
	int64_t since_ns; /* only frames that were shown after this time are new */
	int64_t heard_ns; /* when the layer last had new frames */
};

void compositor_poll(struct compositor *compositor, int64_t now_ns);
/* Fetches the frames since the last poll, and waits up to a second for them. */
void compositor_finish(struct compositor *compositor);
