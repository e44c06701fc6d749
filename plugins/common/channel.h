/*
 * lanetop's end of the rings that lanetop/markers.h makes. A launched program hands its ring over;
 * that of another is found among its descriptors. A message waits here until its thread is known.
 */
#ifndef COMMON_CHANNEL_H
#define COMMON_CHANNEL_H

#define LANETOP_NO_MARKERS
#include <lanetop/markers.h>
#include <lanetop/plugin.h>
#include <stdbool.h>

/* Messages that the channel makes itself. Their tid is the process's. */
#define CHANNEL_LOST 1000 /* `value` messages, from its time to `until_ns` */
#define CHANNEL_FILE 1001 /* a file that is no ring; `value` is a descriptor of it, lent */
#define CHANNEL_MALFORMED 1002

struct channel;

/* Returns false if the message's thread is not known yet. */
typedef bool channel_callback(void *user, const struct lanetop_slot *message, int64_t until_ns);

/* `name` is that of the rings, and of the variable. NULL if memory ran out. */
struct channel *channel_new(const struct lanetop_host *host, const char *name,
			    channel_callback *take, void *user);
void channel_free(struct channel *channel);
/* Whether a launched command will hand its rings over. */
bool channel_is_offered(const struct channel *channel);
/* Looks for a ring. Returns whether the process also has trace_marker open. */
bool channel_search(struct channel *channel, int32_t pid);
void channel_read(struct channel *channel);
/* Off, it drops what comes. */
void channel_turn(struct channel *channel, bool on);
/* Raises the `request` of every ring. */
void channel_request(struct channel *channel);

#endif
