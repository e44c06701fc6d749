/* The way to the frames plugin. Only handing over a file waits for it, briefly. [any thread] */
#ifndef HELPER_SENDER_H
#define HELPER_SENDER_H

#define LANETOP_NO_MARKERS
#include <lanetop/markers.h>
#include <stdbool.h>

#include "frames/messages.h"

#define EXPORTED __attribute__((visibility("default")))

bool sender_is_on(void);
/* Time 0 is now. */
void sender_put(int type, uint64_t surface, uint64_t frame, const char *label, double value,
		int64_t time_ns);
void sender_put_file(const void *bytes, size_t size_bytes);

/* Frames are numbered from 1, over all surfaces. */
uint64_t sender_next_frame(void);
uint64_t sender_count_frame(void);
/* True once for each that was asked for. A key's is granted only `between_frames`. */
bool sender_takes_snapshot(bool between_frames);

/* For short stretches. */
void lock(bool *flag);
void unlock(bool *flag);

#endif
