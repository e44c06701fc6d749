/*
 * Names the file, pipe or socket that a thread waits for.
 *
 * Records arrive late, and by then the descriptor's number may belong to another file. So this part
 * remembers what each descriptor referred to, and when. If a wait lies between two observations
 * that disagree, the wait is labelled only with the descriptor's number.
 */
#pragma once

#include "state.h"

/* Free the result with free(). */
struct fd_names *fd_names_new(void);
/* Notes that a descriptor's link in /proc had this text at this time. Returns the label for it. */
uint32_t fd_names_observe(struct locks *locks, const struct thread *thread, int32_t fd,
			  const char *link, int64_t time_ns);
/* Sets the label of a wait on a descriptor. */
void fd_names_label_wait(struct locks *locks, const struct thread *thread, int32_t fd,
			 struct wait *wait);
