/* Reads atrace, and emits the frames of Android's UI framework. */
#pragma once

#include "common/atrace.h"
#include "surfaces.h"

struct thread {
	struct task task;
	struct ui_thread ui;
};

struct framework {
	const struct lanetop_host *host;
	const struct task_table *tasks;
	struct lanetop_perf_field text;
};

/* Subscribes to atrace. Set `host` and `tasks` first. A failure gives the user a note. */
void framework_open(struct framework *framework);
/* A frame is held back in case another window is drawn for it. This emits those that ended before.
 */
void framework_flush(struct framework *framework, int64_t before_ns);
