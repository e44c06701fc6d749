/* Sends messages to the frames plugin, and keeps the plugin's latest orders. [any thread] */
#pragma once

#define LANETOP_NO_MARKERS
#include <lanetop/markers.h>

#include "base/buffer.h"
#include "frames/messages.h"

#define EXPORTED __attribute__((visibility("default")))

/* Whether this is the build of the library that Android's loaders use. */
extern const bool is_android_layer;

bool sender_is_on(void);
/* Sends one of the messages in frames/messages.h, without waiting. A time of 0 means now. */
void sender_put(int type, uint64_t surface, uint64_t frame, const char *label, double value,
		int64_t time_ns);
void sender_put_parts(const struct buffer *parts);

/*
 * Call this between frames. It fetches new orders if there are any, and notices when a lanetop has
 * come or gone.
 */
void sender_poll(void);
/* Returns the latest orders, which are all zero while no lanetop listens. */
struct orders sender_orders(void);
/*
 * If the replacement orders have changed since the last call, moves them to `out`, which must be
 * empty, and returns true.
 */
bool sender_take_replacements(struct buffer *out);

/* Locks a mutex until the end of the block. A zeroed mutex is valid in every C library. */
#define LOCK_FOR_BLOCK(mutex) \
	SCOPED(unlock_at_end) \
	__attribute__((unused)) pthread_mutex_t *locked_ = (pthread_mutex_lock(mutex), mutex)

static inline void unlock_at_end(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}
