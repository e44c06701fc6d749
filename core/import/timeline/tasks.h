/*
 * What a trace says about its threads and processes. It may say so anywhere, and often at its end,
 * so the tasks are created only when the events are played.
 */
#pragma once

#include "base/android/ui_frames.h"
#include "import/common/importer.h"
#include "import/timeline/events.h"

struct known_thread {
	int32_t pid;      /* 0 if it is not known */
	bool is_pid_sure; /* it is not only what the program wrote in a marker */
	int64_t named_ns;
	uint32_t atrace_lane;
	struct ui_thread ui;
	char name[64];
};

struct known_process {
	int32_t some_tid;   /* one of its threads, or 0 */
	int32_t parent_pid; /* 0 if it is not known */
	char name[64], command[512];
	struct ui_frames ui;
	uint32_t frames; /* how many of them have been found */
};

/* Set `importer`, and zero the rest. */
struct known_tasks {
	struct importer *importer;
	struct map threads, processes;
	struct map made_up_tids;       /* by the pid and the tid of the file */
	struct known_thread no_thread; /* these stand in if memory runs out, and for the id 0 */
	struct known_process no_process;
};

void known_tasks_free(struct known_tasks *tasks);

struct known_thread *known_thread(struct known_tasks *tasks, int32_t tid);
struct known_process *known_process(struct known_tasks *tasks, int32_t pid);
/* Of several names, the one with the latest time is kept. */
void known_tasks_name(struct known_tasks *tasks, int32_t tid, const char *name, int64_t time_ns);
/* Takes a name, or the path of a program. */
void known_tasks_name_process(struct known_tasks *tasks, int32_t pid, const char *name);
void known_tasks_place(struct known_tasks *tasks, int32_t tid, int32_t pid, bool is_sure);
/*
 * For formats in which a tid is unique only within its process, or can be any number. Gives the tid
 * to use for the thread, which is the same one if that is possible.
 */
int32_t known_tasks_claim(struct known_tasks *tasks, int32_t pid, int64_t tid);
/* Gives a usable pid for any number. */
int32_t usable_pid(int64_t pid);

/* These are for playing. They create the task if it does not exist, and give NULL if they cannot.
 */
struct thread *known_tasks_find(struct known_tasks *tasks, int32_t tid);
const struct process *known_tasks_find_process(struct known_tasks *tasks, int32_t pid);
void known_tasks_create(struct known_tasks *tasks, int32_t tid, int32_t parent_tid,
			enum birth birth);
