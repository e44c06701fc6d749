/*
 * Sends messages to the frames plugin. Only sender_put_file waits, and only briefly. [any thread]
 */
#pragma once

#define LANETOP_NO_MARKERS
#include <lanetop/markers.h>

#include "base/util.h"
#include "frames/messages.h"

#define EXPORTED __attribute__((visibility("default")))

bool sender_is_on(void);
/* Sends one of the messages in frames/messages.h. A time of 0 means now. */
void sender_put(int type, uint64_t surface, uint64_t frame, const char *label, double value,
		int64_t time_ns);
void sender_put_file(const void *bytes, size_t size_bytes);

/* Frames are numbered from 1, in one sequence for all surfaces. */
uint64_t sender_count_frame(void);
/*
 * Returns true once for each snapshot that was requested, either by frame number or by a key press.
 * A request by key press is granted only if `between_frames` is true.
 */
bool sender_takes_snapshot(bool between_frames);

/* A spin lock, for short sections of code. */
void lock(bool *flag);
void unlock(bool *flag);
