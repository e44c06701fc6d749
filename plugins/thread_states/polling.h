/* Thread states from /proc alone, for machines that refuse perf events. */
#pragma once

#include "threads.h"

/* Takes a status as the one that a poll at this time has found. */
void polling_start(struct thread *thread, struct lanetop_task_status status, int64_t time_ns);
/* Polls one thread, and fills the time since its previous poll with slices. */
void polling_update_thread(struct threads *threads, struct thread *thread, int64_t now_ns);
/* Polls every thread. Returns the period for further polls that keeps their cost low. */
int64_t polling_update_all(struct threads *threads, int64_t now_ns);
